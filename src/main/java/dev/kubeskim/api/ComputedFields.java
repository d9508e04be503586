package dev.kubeskim.api;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.selector.FieldSelector;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The selectable fields of built-in types that the apiserver computes rather than reads. Read as
 * paths they would match nothing, and the answer would look like an empty list.
 */
final class ComputedFields {
  /** A selector on a field, for one value or for any, and what to write in its place. */
  private record Computed(String resource, FieldPath path, @Nullable String value, String mend) {
    Computed(String resource, String path, @Nullable String value, String mend) {
      this(resource, FieldPath.parse(path), value, mend);
    }
  }

  private static final String AGAINST_TRUE = "false is never stored; compare it with true";
  private static final List<Computed> ALL =
      List.of(
          new Computed("/events", "source", null, "use source.component"),
          new Computed("/pods", "spec.host", null, "use spec.nodeName"),
          new Computed("/pods", "spec.hostNetwork", "false", AGAINST_TRUE),
          new Computed("/nodes", "spec.unschedulable", "false", AGAINST_TRUE),
          new Computed("batch/jobs", "status.successful", null, "use status.succeeded"));

  private ComputedFields() {}

  static void check(Target target, FieldSelector selector) {
    for (FieldSelector.Condition condition : selector.conditions()) {
      String value = condition instanceof FieldSelector.Equality equality ? equality.value() : null;
      for (Computed computed : ALL) {
        if (computed.path().equals(condition.path())
            && computed.resource().equals(target.group() + "/" + target.plural())
            && (computed.value() == null || computed.value().equals(value))) {
          throw StatusException.badParameter(
              "fieldSelector",
              "only the apiserver computes " + computed.path() + ": " + computed.mend());
        }
      }
    }
  }
}
