package dev.kubeskim.api;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Metadata;
import dev.kubeskim.cache.ResourceName;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.ResourceType;
import dev.kubeskim.cache.State;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The stores that a request reads: one, or one for each namespace of a cluster-wide list. */
record Source(CachedResource resource, List<Store> stores) {
  /** Finds them, or says why the request is outside what is cached. */
  static Source of(CachedResource resource, Target target, Query query) {
    ResourceSpec spec = resource.spec();
    ResourceType type = requireNonNull(resource.type());
    if (!target.subresource().isEmpty()) {
      throw StatusException.forbidden(
          "kube-skim serves no subresources: "
              + spec.key("resource")
              + " caches the objects alone");
    }
    boolean inNamespace = !target.namespace().isEmpty();
    if (type.namespaced() ? !inNamespace && !target.name().isEmpty() : inNamespace) {
      throw StatusException.noSuchPath(
          type.qualifiedName() + (type.namespaced() ? " is namespaced" : " is cluster-scoped"));
    }
    if (spec.namespaces().isEmpty()) {
      return new Source(resource, resource.stores());
    }
    String namespace =
        inNamespace
            ? target.namespace()
            : query.question().filter().fields().required(Metadata.NAMESPACE);
    if (namespace != null) {
      int index = spec.namespaces().indexOf(namespace);
      if (index < 0) {
        throw StatusException.forbidden(
            "namespace "
                + Json.cite(namespace)
                + " is not cached: it is not in "
                + spec.key("namespaces"));
      }
      return new Source(resource, List.of(resource.stores().get(index)));
    }
    if (query.watch() != null && resource.stores().size() > 1) {
      throw StatusException.badRequest(
          "watch each namespace of %s by itself: they have no common order to resume from"
              .formatted(spec.key("namespaces")));
    }
    return new Source(resource, resource.stores());
  }

  /** The resource at the target's path, or the reason why there is none. */
  static CachedResource resource(Catalog catalog, Target target) {
    CachedResource found = catalog.find(target.group(), target.version(), target.plural());
    if (found != null) {
      return found;
    }
    for (CachedResource resource : catalog.resources()) {
      ResourceName name = resource.spec().resource();
      if (resource.type() == null && name.allows(target.group(), target.version())) {
        // Until discovery has answered, a kind or a short name could stand for any plural.
        if (name.name().equals(target.plural()) || resource.status().state() != State.ABSENT) {
          throw unserved(resource, resource.status());
        }
      }
    }
    throw StatusException.forbidden(
        "%s in %s is not cached: no skim.resources.NAME.resource names it in that version"
            .formatted(
                Json.cite(target.plural()),
                Json.cite(
                    (target.group().isEmpty() ? "" : target.group() + "/") + target.version())));
  }

  static StatusException unserved(CachedResource resource, SyncStatus status) {
    String name = "the cache of " + resource.spec().resource();
    return switch (status.state()) {
      case ABSENT -> StatusException.noSuchPath(status.reason());
      case FAILED -> StatusException.unavailable(name + " has failed: " + status.reason());
      case SYNCING, SYNCED, STALE ->
          StatusException.notYet(name + " is syncing: " + status.reason());
    };
  }

  /** Each store's present view, or the reason why there is nothing to serve. */
  List<View> views() {
    List<View> views = new ArrayList<>(stores.size());
    for (Store store : stores) {
      View view = store.view();
      if (view == null) {
        throw unserved(resource, status());
      }
      if (!view.type().isServedAs(requireNonNull(resource.type()))) {
        throw StatusException.notYet("the cache is moving to another version of the resource");
      }
      views.add(view);
    }
    return views;
  }

  /** The version that all the views have reached. */
  static long version(List<View> views) {
    long lowest = Long.MAX_VALUE;
    for (View view : views) {
      lowest = Math.min(lowest, view.version());
    }
    return lowest;
  }

  SyncStatus status() {
    return SyncStatus.of(stores);
  }

  /** The refusal due if the cache is staler than the query allows, or else null. */
  @Nullable StatusException tooStaleFor(Query query) {
    if (query.maxStalenessSeconds() == 0) {
      return null;
    }
    SyncStatus status = status();
    Duration staleness = status.staleness();
    return staleness == null
            || staleness.compareTo(Duration.ofSeconds(query.maxStalenessSeconds())) <= 0
        ? null
        : StatusException.unavailable(
            "the cache was last confirmed %ss ago, which is over maxStalenessSeconds: %s"
                .formatted(staleness.toSeconds(), status.reason()));
  }

  void subscribe(Runnable listener) {
    stores.forEach(store -> store.subscribe(listener));
  }

  void unsubscribe(Runnable listener) {
    stores.forEach(store -> store.unsubscribe(listener));
  }
}
