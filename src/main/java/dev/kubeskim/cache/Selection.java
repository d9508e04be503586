package dev.kubeskim.cache;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.selector.LabelSelector;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The objects of some snapshots that match a filter, in key order and found lazily. Those of
 * several resources come one resource after another. Making one only plans: for each snapshot it
 * takes the index that leaves the fewest candidates to be tested.
 */
public final class Selection implements Iterable<StoredObject> {
  /** A union of more index entries than this is not worth merging, and would slow planning. */
  private static final int MAX_RUNS = 256;

  private static final int SAMPLE = 256;

  /** The part of a tree between two positions, in key order. */
  private record Run(SortedTree<StoredObject> tree, int from, int to) {}

  /**
   * The runs of one resource, which have no object in common.
   *
   * @param allowed null for all namespaces
   */
  private record Source(ResourceType type, @Nullable Set<String> allowed, List<Run> runs) {}

  private final Filter filter;
  private final @Nullable ObjectKey after;
  private final List<Source> sources = new ArrayList<>(1);
  private final List<Run> runs = new ArrayList<>();

  /** Selects from all namespaces. */
  public Selection(List<View> views, Filter filter, @Nullable ObjectKey after) {
    this(views, filter, after, view -> null);
  }

  /**
   * Selects from snapshots, leaving out keys up to {@code after}.
   *
   * @param views those of one resource are together, and have no key in common
   * @param allowedIn the only namespaces to select from in a view's resource, or null for all
   */
  public Selection(
      List<View> views,
      Filter filter,
      @Nullable ObjectKey after,
      Function<View, @Nullable Set<String>> allowedIn) {
    this.filter = filter;
    this.after = after;
    Source source = null;
    for (View view : views) {
      if (source == null || !source.type().isServedAs(view.type())) {
        source = new Source(view.type(), allowedIn.apply(view), new ArrayList<>());
        sources.add(source);
      }
      List<Run> planned = plan(view, source.allowed());
      source.runs().addAll(planned);
      runs.addAll(planned);
    }
  }

  /** How many objects will be tested. With no selectors, all of them match. */
  public int candidates() {
    return count(runs);
  }

  /** Whether the candidates have at most so many stored bytes. It looks no further than that. */
  public boolean readsAtMost(long bytes) {
    long left = bytes;
    for (Run run : runs) {
      Iterator<StoredObject> objects = run.tree().iterator(run.from(), run.to());
      while (left >= 0 && objects.hasNext()) {
        left -= objects.next().json().length;
      }
    }
    return left >= 0;
  }

  /** The mean stored size of the first candidates. */
  public long typicalBytes() {
    long bytes = 0;
    int count = 0;
    for (Run run : runs) {
      Iterator<StoredObject> objects = run.tree().iterator(run.from(), run.to());
      for (; count < SAMPLE && objects.hasNext(); count++) {
        bytes += objects.next().json().length;
      }
    }
    return bytes / Math.max(1, count);
  }

  private List<Run> plan(View view, @Nullable Set<String> allowed) {
    List<Run> indexed = plan(view.snapshot());
    String only = view.store().namespace();
    if (allowed == null || (only != null && allowed.contains(only))) {
      return indexed;
    }
    List<Run> byNamespace =
        allowed.stream()
            .filter(each -> filter.namespace() == null || each.equals(filter.namespace()))
            .map(each -> window(view.snapshot().byKey, each, object -> 0))
            .toList();
    return count(byNamespace) < count(indexed) ? byNamespace : indexed;
  }

  private List<Run> plan(Snapshot snapshot) {
    String name = filter.fields().required(ObjectMeta.NAME);
    if (name != null) {
      return List.of(
          window(snapshot.byName, filter.namespace(), object -> object.name().compareTo(name)));
    }
    List<Run> best = windows(List.of(snapshot.byKey));
    for (LabelSelector.Requirement requirement : filter.labels().requirements()) {
      best = fewer(best, lookUp(snapshot.labels, requirement));
    }
    for (FieldPath path : snapshot.indexed) {
      String value = filter.fields().required(path);
      if (value != null) {
        best = fewer(best, List.of(snapshot.fields.get(new Term(path.toString(), value))));
      }
    }
    return best;
  }

  /** Sets that hold every object that meets the requirement, or null if the index cannot help. */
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

  private List<Run> fewer(List<Run> best, @Nullable List<SortedTree<StoredObject>> sets) {
    List<Run> other = sets == null ? best : windows(sets);
    return count(other) < count(best) ? other : best;
  }

  private List<Run> windows(List<SortedTree<StoredObject>> trees) {
    List<Run> windows = new ArrayList<>(trees.size());
    for (SortedTree<StoredObject> tree : trees) {
      windows.add(
          filter.namespace() == null && after == null
              ? new Run(tree, 0, tree.size())
              : window(tree, filter.namespace(), object -> 0));
    }
    return windows;
  }

  /** The run that the probe is zero for, narrowed to the namespace and to the keys wanted. */
  private Run window(
      SortedTree<StoredObject> tree,
      @Nullable String namespace,
      ToIntFunction<StoredObject> probe) {
    ToIntFunction<StoredObject> side =
        object -> {
          int result = probe.applyAsInt(object);
          if (result == 0 && namespace != null) {
            result = StoredObject.compareNamespaces(object.namespace(), namespace);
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

  @Override
  public Iterator<StoredObject> iterator() {
    return new Merge();
  }

  /** Merges the runs of each resource in turn, and passes on the matches. */
  private final class Merge implements Iterator<StoredObject> {
    private final Iterator<Source> later = sources.iterator();
    private final PriorityQueue<Head> waiting = new PriorityQueue<>(Math.max(1, runs.size()));
    private @Nullable Set<String> allowed;
    private @Nullable Head current = nextHead();
    private @Nullable StoredObject match;

    private @Nullable Head nextHead() {
      while (waiting.isEmpty() && later.hasNext()) {
        Source source = later.next();
        allowed = source.allowed();
        for (Run run : source.runs()) {
          if (run.from() < run.to()) {
            waiting.add(new Head(run.tree().iterator(run.from(), run.to())));
          }
        }
      }
      return waiting.poll();
    }

    @Override
    public boolean hasNext() {
      while (match == null && current != null) {
        Interruption.check();
        Head head = current;
        boolean isAllowed = allowed == null || allowed.contains(head.object.namespace());
        match = isAllowed && filter.matches(head.object) ? head.object : null;
        if (!head.rest.hasNext()) {
          current = nextHead();
        } else {
          head.object = head.rest.next();
          if (!waiting.isEmpty() && head.compareTo(waiting.element()) > 0) {
            waiting.add(head);
            current = waiting.poll();
          }
        }
      }
      return match != null;
    }

    @Override
    public StoredObject next() {
      StoredObject next = hasNext() ? match : null;
      if (next == null) {
        throw new NoSuchElementException();
      }
      match = null;
      return next;
    }
  }

  private static final class Head implements Comparable<Head> {
    final Iterator<StoredObject> rest;
    StoredObject object;

    Head(Iterator<StoredObject> objects) {
      this.rest = objects;
      this.object = objects.next();
    }

    @Override
    public int compareTo(Head other) {
      return StoredObject.KEY_ORDER.compare(object, other.object);
    }
  }
}
