package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.Attendance;
import dev.kubeskim.cache.CacheShape;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Reach;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.Json;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.request.Query;
import dev.kubeskim.request.RequestInfo;
import dev.kubeskim.request.ResourcePath;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The stores of one resource that a request reads: one, or one for each namespace of a cluster-wide
 * list.
 *
 * @param namespace the request's one namespace, if a {@code namespace-selector} may rule it out
 * @param allowed the only namespaces that the caller may list, or null if it may list all that it
 *     asks for
 */
public record ResourceScope(
    CachedResource resource,
    Attendance attendance,
    @Nullable String namespace,
    @Nullable Set<String> allowed) {
  /** A reason may name a namespace, an object or a size. */
  private static final String REASON_WITHHELD = "the reason is not told with allowedOnly";

  /** Finds them, or says why the request is outside what is cached. */
  static ResourceScope of(
      CachedResource resource, RequestInfo info, @Nullable Set<String> allowed) {
    if (allowed == null) {
      return whole(resource, info);
    }
    if (!allowed.isEmpty()) {
      return whole(resource, info).within(allowed);
    }
    // Only the store can tell when an object turns up in a namespace that has not been reviewed.
    return requireNonNull(resource.type()).namespaced() && info.onlyNamespace() == null
        ? clusterWide(resource).within(allowed)
        : new ResourceScope(resource, Attendance.ofAll(List.of()), null, allowed);
  }

  private ResourceScope within(@Nullable Set<String> only) {
    return only == null
        ? this
        : new ResourceScope(resource, attendance.within(only), namespace, only);
  }

  private static ResourceScope whole(CachedResource resource, RequestInfo info) {
    ResourcePath path = info.path();
    ResourceSpec spec = resource.spec();
    ResourceType type = requireNonNull(resource.type());
    if (!path.subresource().isEmpty()) {
      String why = spec.key("resource") + " caches the objects alone";
      throw StatusException.notCached("kube-skim serves no subresources: " + why);
    }
    boolean inNamespace = !path.namespace().isEmpty();
    if (type.namespaced() ? !inNamespace && !path.name().isEmpty() : inNamespace) {
      throw StatusException.noSuchPath(
          type.qualifiedName() + (type.namespaced() ? " is namespaced" : " is cluster-scoped"));
    }
    String namespace = info.onlyNamespace();
    if (type.namespaced() && !resource.shape().upstreams().isEmpty()) {
      checkUpstreamHas(resource.shape(), namespace);
    }
    if (spec.namespaces().isEmpty() && spec.namespaceSelector().isEmpty()) {
      return clusterWide(resource);
    }
    if (spec.namespaces().isEmpty()) {
      return new ResourceScope(resource, resource.attendance(), namespace, null);
    }
    if (namespace != null) {
      Store store = resource.storeOf(namespace);
      if (store == null) {
        throw StatusException.notCached(
            "namespace %s is not cached: it is not in %s"
                .formatted(Json.cite(namespace), spec.key("namespaces")));
      }
      return new ResourceScope(resource, Attendance.ofAll(List.of(store)), null, null);
    }
    if (info.verb() == Verb.WATCH && resource.stores().size() > 1) {
      throw StatusException.badRequest(
          ("watch each namespace of %s by itself: they have no common order to resume from. For"
                  + " one watch over several namespaces, set %s instead")
              .formatted(spec.key("namespaces"), spec.key("namespace-selector")));
    }
    return clusterWide(resource);
  }

  /** If our own settings list the namespaces, each store has the upstream's own refusal. */
  private static void checkUpstreamHas(CacheShape shape, @Nullable String namespace) {
    if (namespace == null || !shape.spec().namespaces().isEmpty()) {
      return;
    }
    List<String> cached = shape.upstreams().get(0).namespaces();
    if (!cached.isEmpty() && !cached.contains(namespace)) {
      throw StatusException.notCached(
          "namespace %s is not cached: it is not in the upstream's namespaces"
              .formatted(Json.cite(namespace)));
    }
  }

  private static ResourceScope clusterWide(CachedResource resource) {
    return new ResourceScope(resource, resource.attendance(), null, null);
  }

  /** The scope that the same request would have now that optional namespaces have come or gone. */
  ResourceScope renewed() {
    return isMerged() ? clusterWide(resource).within(allowed) : this;
  }

  /** Whether the caller may list none of it, and so is to be told nothing of its settings. */
  public boolean isHidden() {
    return allowed != null && allowed.isEmpty();
  }

  boolean reads(String other) {
    return (namespace == null || namespace.equals(other))
        && (allowed == null || allowed.contains(other));
  }

  Reach reach(Query query) {
    return query.name().isEmpty()
        ? Reach.of(query.filter(), allowed)
        : new Reach(query.filter().namespace(), query.name());
  }

  private boolean isMerged() {
    return stores().size() + attendance.leftOut().size() > 1;
  }

  public List<Store> stores() {
    return attendance.present();
  }

  /** The cache's shape, less the namespaces that this request leaves out. */
  public CacheShape shape() {
    return attendance.leftOut().isEmpty()
        ? resource.shape()
        : CacheShape.of(resource.spec(), Attendance.namespaces(stores()))
            .behind(resource.shape().upstreams());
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
  List<View> views() {
    List<View> views = new ArrayList<>(stores().size());
    for (Store store : stores()) {
      View view = store.view();
      if (view == null) {
        throw unserved(resource, status());
      }
      if (!view.type().isServedAs(requireNonNull(resource.type()))) {
        throw StatusException.notYet("the cache is moving to another version of the resource");
      }
      if (namespace != null && !view.hasAllOf(namespace)) {
        throw notCovered(view, namespace);
      }
      views.add(view);
    }
    return views;
  }

  private StatusException notCovered(View view, String asked) {
    SyncStatus status = status();
    String doubt = status.state() == SyncState.SYNCED ? "" : " (the cache is " + status + ")";
    return view.coverage().selects(asked)
        ? StatusException.notYet("namespace " + asked + " is joining the cache" + doubt)
        : StatusException.notCached(
            "namespace %s is not cached: %s does not select it%s"
                .formatted(Json.cite(asked), resource.spec().key("namespace-selector"), doubt));
  }

  /** It must have a store. */
  public SyncStatus status() {
    SyncStatus status = SyncStatus.of(stores());
    return allowed == null ? status : withoutReason(status);
  }

  /** That a CRD is not installed is no secret. */
  static SyncStatus withoutReason(SyncStatus status) {
    return status.reason().isEmpty() || status.state() == SyncState.ABSENT
        ? status
        : new SyncStatus(status.state(), REASON_WITHHELD, status.staleness());
  }

  /** Names the namespaces that are left out, of which there must be some. */
  public String absences() {
    return attendance.absences(this::told);
  }

  /** A store's reason, as far as the caller may know it. */
  String told(String reason) {
    return allowed == null ? reason : REASON_WITHHELD;
  }

  /** A namespace that comes back is a change too. */
  List<Store> watched() {
    return isMerged() ? resource.stores() : stores();
  }
}
