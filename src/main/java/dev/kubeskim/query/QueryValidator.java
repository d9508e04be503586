package dev.kubeskim.query;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Query;
import dev.kubeskim.request.ReadOptions;
import dev.kubeskim.request.ResourcePath;
import dev.kubeskim.selector.FieldSelector;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Refuses a read that this cache cannot answer truly, where the answer would look like "none". */
public final class QueryValidator {
  /** A selector that only the apiserver can work out, for one value or any, and what to use. */
  private record Computed(String resource, FieldPath path, @Nullable String value, String mend) {
    Computed(String resource, String path, @Nullable String value, String mend) {
      this(resource, FieldPath.parse(path), value, mend);
    }
  }

  private static final String AGAINST_TRUE = "false is never stored; compare it with true";
  private static final List<Computed> COMPUTED =
      List.of(
          new Computed("/events", "source", null, "use source.component"),
          new Computed("/pods", "spec.host", null, "use spec.nodeName"),
          new Computed("/pods", "spec.hostNetwork", "false", AGAINST_TRUE),
          new Computed("/nodes", "spec.unschedulable", "false", AGAINST_TRUE),
          new Computed("batch/jobs", "status.successful", null, "use status.succeeded"));

  private QueryValidator() {}

  public static void check(ResourceSpec spec, ResourcePath path, ReadOptions options) {
    Query query = options.query();
    Retention retention = spec.retention();
    for (FieldSelector.Condition condition : query.filter().fields().conditions()) {
      checkKept(spec, "fieldSelector", condition.path(), retention::hides);
    }
    query.columns().forEach(c -> checkKept(spec, "fields", c.path(), retention::hidesAllOf));
    query.sortBy().forEach(key -> checkKept(spec, "sortBy", key.path(), retention::hides));
    checkNotComputed(path, query.filter().fields());
    long least = spec.freshFor().toSeconds();
    if (options.maxStalenessSeconds() > 0 && options.maxStalenessSeconds() < least) {
      throw StatusException.badParameter(
          "maxStalenessSeconds",
          "it must be at least " + least + ", which is skim.heartbeat plus 5s");
    }
  }

  private static void checkKept(
      ResourceSpec spec, String name, FieldPath path, Function<FieldPath, @Nullable String> rule) {
    String setting = rule.apply(path);
    if (setting != null) {
      throw StatusException.badParameter(name, path + " is trimmed away by " + spec.key(setting));
    }
  }

  private static void checkNotComputed(ResourcePath path, FieldSelector selector) {
    for (FieldSelector.Condition condition : selector.conditions()) {
      String value = condition instanceof FieldSelector.Equality equality ? equality.value() : null;
      for (Computed computed : COMPUTED) {
        if (computed.path().equals(condition.path())
            && computed.resource().equals(path.group() + "/" + path.resource())
            && (computed.value() == null || computed.value().equals(value))) {
          String problem = "only the apiserver computes " + computed.path();
          throw StatusException.badParameter("fieldSelector", problem + ": " + computed.mend());
        }
      }
    }
  }
}
