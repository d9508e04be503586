package dev.kubeskim.cache;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.Condition;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A store's subscriptions, each indexed by a name, field, label or namespace that it requires. So a
 * write costs nothing for those that require another. Its {@link Publisher} guards it.
 */
final class Watchers {
  // No label has these keys, since a label's key begins with a letter or a digit.
  private static final Term ANY = new Term("", "");
  private static final String NAME = ".name";
  private static final String NAMESPACE = ".namespace";
  private static final String FIELD = "=";

  /** The writer reads each of them in every object, so further ones are left to the watchers. */
  private static final int MAX_FIELDS = 8;

  /** A field that watchers are indexed by. */
  private static final class Field {
    final FieldPath path;
    int watchers;

    Field(FieldPath path) {
      this.path = path;
    }
  }

  private final Map<Term, Set<Subscription>> byTrigger = new HashMap<>();

  /** By the key of their triggers. */
  private final Map<String, Field> fields = new HashMap<>(0);

  boolean isEmpty() {
    return byTrigger.isEmpty();
  }

  /** Adds the subscription that is made for the filter's trigger. */
  Subscription add(Filter filter, Function<Term, Subscription> subscription) {
    Map<Term, FieldPath> ofFields = fieldTriggers(filter.fields());
    Term trigger = triggerOf(filter, ofFields.keySet());
    FieldPath path = ofFields.get(trigger);
    if (path != null) {
      fields.computeIfAbsent(trigger.key(), key -> new Field(path)).watchers++;
    }
    Subscription watcher = subscription.apply(trigger);
    byTrigger.computeIfAbsent(trigger, term -> new HashSet<>(2)).add(watcher);
    return watcher;
  }

  /** Of all that the filter requires, what the fewest watchers have: that tells them apart best. */
  private Term triggerOf(Filter filter, Set<Term> ofFields) {
    String name = filter.fields().required(ObjectMeta.NAME);
    if (name != null) {
      return new Term(NAME, name);
    }
    List<Term> required = new ArrayList<>(ofFields);
    for (LabelSelector.Requirement label : filter.labels().requirements()) {
      if (label.operator() == LabelSelector.Operator.IN && label.values().size() == 1) {
        required.add(new Term(label.key(), label.values().iterator().next()));
      }
    }
    String namespace = filter.onlyNamespace();
    if (namespace != null) {
      required.add(new Term(NAMESPACE, namespace));
    }
    return required.stream().min(Comparator.comparingInt(term -> with(term).size())).orElse(ANY);
  }

  private Map<Term, FieldPath> fieldTriggers(FieldSelector selector) {
    Map<Term, FieldPath> triggers = new LinkedHashMap<>();
    for (Condition term : selector.conditions()) {
      if (term instanceof Condition.Equality equality
          && !equality.negated()
          && !term.path().equals(ObjectMeta.NAMESPACE)) {
        String key = (FIELD + term.path()).intern();
        if (fields.size() < MAX_FIELDS || fields.containsKey(key)) {
          triggers.put(new Term(key, equality.value()), term.path());
        }
      }
    }
    return triggers;
  }

  void remove(Subscription watcher) {
    Set<Subscription> alike = byTrigger.get(watcher.trigger);
    if (alike == null || !alike.remove(watcher)) {
      return;
    }
    if (alike.isEmpty()) {
      byTrigger.remove(watcher.trigger);
    }
    Field field = fields.get(watcher.trigger.key());
    if (field != null && --field.watchers == 0) {
      fields.remove(watcher.trigger.key());
    }
  }

  List<Subscription> all() {
    return byTrigger.values().stream().flatMap(Set::stream).toList();
  }

  /** Those that may select the object before the write, or after it. */
  Set<Subscription> concernedBy(Change write) {
    Set<Subscription> found = new HashSet<>();
    find(write.previous(), found);
    find(write.next(), found);
    return found;
  }

  private void find(@Nullable StoredObject object, Set<Subscription> found) {
    if (object == null) {
      return;
    }
    find(ANY, object, found);
    find(new Term(NAME, object.name()), object, found);
    find(new Term(NAMESPACE, object.namespace()), object, found);
    for (Term label : object.labels()) {
      find(label, object, found);
    }
    fields.forEach(
        (key, field) ->
            field.path.scalars(JsonValue.of(object.json())).stream()
                .map(JsonValue::text)
                .distinct()
                .forEach(value -> find(new Term(key, value), object, found)));
  }

  private void find(Term trigger, StoredObject object, Set<Subscription> found) {
    for (Subscription watcher : with(trigger)) {
      if (watcher.maySelect(object)) {
        found.add(watcher);
      }
    }
  }

  private Set<Subscription> with(Term trigger) {
    return byTrigger.getOrDefault(trigger, Set.of());
  }
}
