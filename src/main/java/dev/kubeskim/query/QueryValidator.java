package dev.kubeskim.query;

import dev.kubeskim.cache.CacheShape;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Query;
import dev.kubeskim.request.ReadOptions;
import dev.kubeskim.request.ResourcePath;
import dev.kubeskim.selector.FieldSelector;
import java.util.List;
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

  public static void check(CacheShape shape, ResourcePath path, ReadOptions options) {
    Query query = options.query();
    checkKept(shape, query);
    checkNotComputed(path, query.filter().fields());
    long least = shape.spec().freshFor().toSeconds();
    if (options.maxStalenessSeconds() > 0 && options.maxStalenessSeconds() < least) {
      throw StatusException.badParameter(
          "maxStalenessSeconds",
          "it must be at least " + least + ", which is skim.heartbeat plus 5s");
    }
  }

  /** Whether {@link #check} lets the read through. */
  public static boolean accepts(CacheShape shape, ResourcePath path, ReadOptions options) {
    try {
      check(shape, path, options);
      return true;
    } catch (StatusException refusal) {
      return false;
    }
  }

  /** Refuses a query on a path that is trimmed away, here or upstream. */
  public static void checkKept(CacheShape shape, Query query) {
    for (FieldSelector.Condition condition : query.filter().fields().conditions()) {
      refuse("fieldSelector", condition.path(), shape.hides(condition.path()));
    }
    query.columns().forEach(each -> refuse("fields", each.path(), shape.hidesAllOf(each.path())));
    query.sortBy().forEach(key -> refuse("sortBy", key.path(), shape.hides(key.path())));
  }

  private static void refuse(String name, FieldPath path, @Nullable String hidden) {
    if (hidden != null) {
      throw StatusException.badParameter(name, path + " " + hidden);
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
