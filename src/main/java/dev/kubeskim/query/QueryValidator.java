package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CacheShape;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Query;
import dev.kubeskim.request.ReadOptions;
import dev.kubeskim.selector.Condition;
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

  /** A resource of which the caller may list nothing adds nothing, whatever its settings are. */
  public static void check(ReadScope scope, ReadOptions options) {
    for (ResourceScope each : scope.resources()) {
      if (!each.isHidden()) {
        check(each.resource(), options);
      }
    }
  }

  private static void check(CachedResource resource, ReadOptions options) {
    CacheShape shape = resource.shape();
    Query query = options.query();
    checkKept(shape, query);
    checkNotComputed(requireNonNull(resource.type()), query.filter().fields());
    long least = shape.spec().freshFor().toSeconds();
    if (options.maxStalenessSeconds() > 0 && options.maxStalenessSeconds() < least) {
      throw StatusException.badParameter(
          "maxStalenessSeconds",
          "it must be at least " + least + ", which is skim.heartbeat plus 5s");
    }
  }

  /** Whether {@link #check} lets the read through. */
  public static boolean accepts(CachedResource resource, ReadOptions options) {
    try {
      check(resource, options);
      return true;
    } catch (StatusException refusal) {
      return false;
    }
  }

  /** Refuses a query on a path that is trimmed away, here or upstream. */
  public static void checkKept(CacheShape shape, Query query) {
    for (Query.Use use : query.uses()) {
      String hidden = use.needsAll() ? shape.hides(use.path()) : shape.hidesAllOf(use.path());
      if (hidden != null) {
        throw StatusException.badParameter(use.parameter(), use.path() + " " + hidden);
      }
    }
  }

  private static void checkNotComputed(ResourceType type, FieldSelector selector) {
    for (Condition condition : selector.conditions()) {
      for (Computed computed : COMPUTED) {
        if (computed.path().equals(condition.path())
            && computed.resource().equals(type.group() + "/" + type.plural())
            && (computed.value() == null || condition.names(computed.value()))) {
          String problem = "only the apiserver computes " + computed.path();
          throw StatusException.badParameter("fieldSelector", problem + ": " + computed.mend());
        }
      }
    }
  }
}
