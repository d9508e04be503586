package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.Json;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.request.RequestInfo;
import dev.kubeskim.request.ResourcePath;
import java.util.ArrayList;
import java.util.List;

/** The stores that a request reads: one, or one for each namespace of a cluster-wide list. */
public record ResourceScope(CachedResource resource, List<Store> stores) {
  /** Finds them, or says why the request is outside what is cached. */
  public static ResourceScope of(CachedResource resource, RequestInfo info) {
    ResourcePath path = info.path();
    ResourceSpec spec = resource.spec();
    ResourceType type = requireNonNull(resource.type());
    if (!path.subresource().isEmpty()) {
      String why = spec.key("resource") + " caches the objects alone";
      throw StatusException.forbidden("kube-skim serves no subresources: " + why);
    }
    boolean inNamespace = !path.namespace().isEmpty();
    if (type.namespaced() ? !inNamespace && !path.name().isEmpty() : inNamespace) {
      throw StatusException.noSuchPath(
          type.qualifiedName() + (type.namespaced() ? " is namespaced" : " is cluster-scoped"));
    }
    if (spec.namespaces().isEmpty()) {
      return new ResourceScope(resource, resource.stores());
    }
    String namespace =
        inNamespace ? path.namespace() : info.fields().required(ObjectMeta.NAMESPACE);
    if (namespace != null) {
      int index = spec.namespaces().indexOf(namespace);
      if (index < 0) {
        throw StatusException.forbidden(
            "namespace %s is not cached: it is not in %s"
                .formatted(Json.cite(namespace), spec.key("namespaces")));
      }
      return new ResourceScope(resource, List.of(resource.stores().get(index)));
    }
    if (info.verb() == Verb.WATCH && resource.stores().size() > 1) {
      throw StatusException.badRequest(
          "watch each namespace of %s by itself: they have no common order to resume from"
              .formatted(spec.key("namespaces")));
    }
    return new ResourceScope(resource, resource.stores());
  }

  /** The resource at the path, or the reason why there is none. */
  public static CachedResource findResource(Catalog catalog, ResourcePath path) {
    CachedResource found = catalog.find(path.group(), path.version(), path.resource());
    if (found != null) {
      return found;
    }
    for (CachedResource resource : catalog.resources()) {
      ResourceName name = resource.spec().resource();
      if (resource.type() == null && name.allows(path.group(), path.version())) {
        // Until discovery has answered, a kind or a short name could stand for any plural.
        if (name.name().equals(path.resource()) || resource.status().state() != SyncState.ABSENT) {
          throw unserved(resource, resource.status());
        }
      }
    }
    String apiVersion = (path.group().isEmpty() ? "" : path.group() + "/") + path.version();
    throw StatusException.forbidden(
        "%s in %s is not cached: no skim.resources.NAME.resource names it in that version"
            .formatted(Json.cite(path.resource()), Json.cite(apiVersion)));
  }

  public static StatusException unserved(CachedResource resource, SyncStatus status) {
    String name = "the cache of " + resource.spec().resource();
    return switch (status.state()) {
      case ABSENT -> StatusException.noSuchPath(status.reason());
      case FAILED -> StatusException.unavailable(name + " has failed: " + status.reason());
      case SYNCING, SYNCED, STALE ->
          StatusException.notYet(name + " is syncing: " + status.reason());
    };
  }

  /** Each store's present view, or the reason why there is nothing to serve. */
  public List<View> views() {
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

  public SyncStatus status() {
    return SyncStatus.of(stores);
  }

  public void subscribe(Runnable listener) {
    stores.forEach(store -> store.subscribe(listener));
  }

  public void unsubscribe(Runnable listener) {
    stores.forEach(store -> store.unsubscribe(listener));
  }
}
