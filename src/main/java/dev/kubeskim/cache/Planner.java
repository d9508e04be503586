package dev.kubeskim.cache;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.Condition;
import dev.kubeskim.selector.LabelSelector;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Finds the index of a snapshot that leaves a filter the fewest candidates to test. */
final class Planner {
  /** A union of more index entries than this is not worth merging, and would slow planning. */
  private static final int MAX_RUNS = 256;

  /** The part of a tree between two positions, in key order. */
  record Run(SortedTree<StoredObject> tree, int from, int to) {}

  /**
   * The candidates, in runs that have no object in common, and the tests that they have yet to
   * pass.
   *
   * @param allowed the namespaces of which one must be theirs, or null if there is no such test
   */
  record Plan(
      List<Run> runs, @Nullable Set<String> allowed, LabelSelector labels, List<Condition> fields) {
    int candidates() {
      return count(runs);
    }
  }

  private final Filter filter;
  private final @Nullable ObjectKey after;
  private final @Nullable String namespace;
  private final Snapshot snapshot;
  private List<Run> best;

  /** The label requirement or the condition that all objects of the best runs meet. */
  private @Nullable Object met;

  private Planner(Snapshot snapshot, Filter filter, @Nullable ObjectKey after) {
    this.snapshot = snapshot;
    this.filter = filter;
    this.after = after;
    this.namespace = filter.onlyNamespace();
    String name = filter.fields().required(ObjectMeta.NAME);
    if (name != null) {
      best = List.of(window(snapshot.byName, namespace, object -> object.name().compareTo(name)));
      met = new Condition.Equality(ObjectMeta.NAME, name, false);
    } else {
      best = windows(List.of(snapshot.byKey));
      considerIndexes();
    }
  }

  /**
   * Plans to select from a view, leaving out keys up to {@code after}.
   *
   * @param allowed the only namespaces to select from, or null for all
   */
  static Plan plan(
      View view, Filter filter, @Nullable ObjectKey after, @Nullable Set<String> allowed) {
    String only = view.store().namespace();
    boolean allAllowed = allowed == null || (only != null && allowed.contains(only));
    return new Planner(view.snapshot(), filter, after).within(allAllowed ? null : allowed);
  }

  private Plan within(@Nullable Set<String> allowed) {
    if (allowed != null) {
      List<Run> byNamespace =
          allowed.stream()
              .filter(each -> namespace == null || each.equals(namespace))
              .map(each -> window(snapshot.byKey, each, object -> 0))
              .toList();
      if (count(byNamespace) < count(best)) {
        met = null;
        return new Plan(byNamespace, null, labelsLeft(), fieldsLeft());
      }
    }
    return new Plan(best, allowed, labelsLeft(), fieldsLeft());
  }

  /** Where no object has a label, all meet a requirement that accepts its absence. */
  private LabelSelector labelsLeft() {
    List<LabelSelector.Requirement> left = new ArrayList<>(0);
    for (LabelSelector.Requirement each : filter.labels().requirements()) {
      if (!each.equals(met) && (!each.accepts(null) || snapshot.labels.hasKey(each.key()))) {
        left.add(each);
      }
    }
    return new LabelSelector(left);
  }

  private List<Condition> fieldsLeft() {
    Condition inNamespace =
        namespace == null ? null : new Condition.Equality(ObjectMeta.NAMESPACE, namespace, false);
    List<Condition> left = new ArrayList<>(0);
    for (Condition each : filter.fields().conditions()) {
      if (!each.equals(met) && !each.equals(inNamespace)) {
        left.add(each);
      }
    }
    return left;
  }

  private void considerIndexes() {
    for (LabelSelector.Requirement requirement : filter.labels().requirements()) {
      List<SortedTree<StoredObject>> sets = lookUp(snapshot.labels, requirement);
      if (sets != null) {
        consider(sets, requirement);
      }
    }
    for (FieldPath path : snapshot.indexed) {
      String value = filter.fields().required(path);
      if (value != null) {
        consider(
            List.of(snapshot.fields.get(new Term(path.toString(), value))),
            new Condition.Equality(path, value, false));
      }
    }
  }

  private void consider(List<SortedTree<StoredObject>> sets, Object term) {
    List<Run> runs = windows(sets);
    if (count(runs) < count(best)) {
      best = runs;
      met = term;
    }
  }

  /** The sets of just those objects that meet the requirement, or null if the index cannot help. */
  private static @Nullable List<SortedTree<StoredObject>> lookUp(
      Index labels, LabelSelector.Requirement requirement) {
    if (requirement.accepts(null) || requirement.values().size() > MAX_RUNS) {
      return null;
    }
    List<SortedTree<StoredObject>> sets = new ArrayList<>();
    if (requirement.operator() == LabelSelector.Operator.IN) {
      for (String value : requirement.values()) {
        sets.add(labels.get(new Term(requirement.key(), value)));
      }
      return sets;
    }
    List<Index.Posting> postings = labels.withKey(requirement.key(), MAX_RUNS);
    if (postings == null) {
      return null;
    }
    for (Index.Posting posting : postings) {
      if (requirement.accepts(posting.term().value())) {
        sets.add(posting.objects());
      }
    }
    return sets;
  }

  private List<Run> windows(List<SortedTree<StoredObject>> trees) {
    List<Run> windows = new ArrayList<>(trees.size());
    for (SortedTree<StoredObject> tree : trees) {
      windows.add(
          namespace == null && after == null
              ? new Run(tree, 0, tree.size())
              : window(tree, namespace, object -> 0));
    }
    return windows;
  }

  /** The run that the probe is zero for, narrowed to the namespace and to the keys wanted. */
  private Run window(
      SortedTree<StoredObject> tree, @Nullable String within, ToIntFunction<StoredObject> probe) {
    ToIntFunction<StoredObject> side =
        object -> {
          int result = probe.applyAsInt(object);
          if (result == 0 && within != null) {
            result = StoredObject.compareNamespaces(object.namespace(), within);
          }
          boolean passed =
              result == 0
                  && after != null
                  && object.compareKey(after.namespace(), after.name()) <= 0;
          return passed ? -1 : result;
        };
    return new Run(
        tree, tree.countUpTo(object -> side.applyAsInt(object) < 0 ? -1 : 1), tree.countUpTo(side));
  }

  private static int count(List<Run> runs) {
    int count = 0;
    for (Run run : runs) {
      count += run.to() - run.from();
    }
    return count;
  }
}
