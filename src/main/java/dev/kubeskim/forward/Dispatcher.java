package dev.kubeskim.forward;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Extent;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.View;
import dev.kubeskim.config.Forwarding;
import dev.kubeskim.config.Settings;
import dev.kubeskim.forward.Route.Reason;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.query.ContinueToken;
import dev.kubeskim.query.QueryValidator;
import dev.kubeskim.query.ResourceFinder;
import dev.kubeskim.request.ApiRequest;
import dev.kubeskim.request.OutputFormat;
import dev.kubeskim.request.Query;
import dev.kubeskim.request.ReadOptions;
import dev.kubeskim.request.ResourcePath;
import dev.kubeskim.request.Target;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The one place that decides whether a request is served here, forwarded or refused. */
@Singleton
public final class Dispatcher {
  /** They are made with a POST, but store nothing, and tell a caller only about itself. */
  private static final Set<String> SELF_REVIEWS =
      Set.of(
          "selfsubjectaccessreviews.authorization.k8s.io",
          "selfsubjectrulesreviews.authorization.k8s.io",
          "selfsubjectreviews.authentication.k8s.io");

  /** The first segments of paths that are never the apiserver's. */
  private static final Set<String> OWN_PATHS = Set.of("openapi.yaml", "q", "skim");

  private final Forwarding forwarding;
  private final Catalog catalog;
  private final WriteGuard guard;

  @Inject
  Dispatcher(Settings settings, Catalog catalog, WriteGuard guard) {
    this(settings.skim().forward(), catalog, guard);
  }

  Dispatcher(Forwarding forwarding, Catalog catalog, WriteGuard guard) {
    this.forwarding = forwarding;
    this.catalog = catalog;
    this.guard = guard;
  }

  /**
   * Decides by the caches as they are now.
   *
   * @param isChained whether the client is another kube-skim, which is there to spare the
   *     apiserver, and so gets only what is cached
   */
  public Route route(ApiRequest request, boolean isChained) {
    Target target = request.target();
    if (forwarding == Forwarding.NONE || isChained || target == null) {
      return here(request);
    }
    if (target.isTunnel()) {
      return refusal(
          request,
          StatusException.forbidden(
              "kube-skim forwards no exec, attach, portforward or proxy: ask the apiserver"));
    }
    if (request instanceof ApiRequest.Write write) {
      return write(write);
    }
    ResourcePath path = target.resource();
    return path == null ? document(request, target) : read(request, path);
  }

  /**
   * Decides again, for a caller in whom our review found no right. If that were refused here, the
   * refusal would tell a held object from a missing one. And the apiserver may know better, since
   * it also authorizes by selectors.
   */
  public Route denied(ApiRequest request, boolean isChained, StatusException denial) {
    Target target = request.target();
    return target != null
            && target.verb().isRead()
            && !usesOwnSyntax(request)
            && forwarding != Forwarding.NONE
            && !isChained
            && !target.isTunnel()
        ? new Route.Apiserver(target, Reason.DENIED, null, new Route.Refusal(null, denial))
        : new Route.Refusal(null, denial);
  }

  /** Whether an answer from these views could lack an object that the apiserver's would have. */
  public static boolean wouldBePartial(ApiRequest.Read read, List<View> views) {
    return !hasAll(views.get(0).store().resource().extent(), read.options().query(), views.get(0));
  }

  private Route here(ApiRequest request) {
    if (request instanceof ApiRequest.Read read) {
      return cache(read, false);
    } else if (request instanceof ApiRequest.NonResource document) {
      return new Route.Document(document.path());
    } else if (request instanceof ApiRequest.Invalid invalid) {
      return refusal(request, invalid.reason());
    }
    return readOnly();
  }

  private Route cache(ApiRequest.Read read, boolean inFull) {
    StatusException tooEarly = guard.refusalToServe(read);
    return tooEarly != null ? refusal(read, tooEarly) : new Route.Cache(read, inFull);
  }

  private Route readOnly() {
    String why =
        forwarding == Forwarding.ALL
            ? "a request with Skim-Chain is never forwarded"
            : "send writes to the apiserver, or set skim.forward=all";
    return new Route.Refusal(
        null, StatusException.methodNotAllowed("kube-skim is read-only: " + why));
  }

  private Route write(ApiRequest.Write write) {
    Verb verb = write.target().verb();
    boolean isSelfReview =
        verb == Verb.CREATE
            && write.target().readings().stream()
                .map(ResourcePath::qualifiedName)
                .allMatch(SELF_REVIEWS::contains);
    if (forwarding != Forwarding.ALL && !isSelfReview) {
      return readOnly();
    }
    for (ResourcePath reading : write.target().readings()) {
      StatusException danger = guard.refusalOf(verb, reading);
      if (danger != null) {
        return refusal(write, danger);
      }
    }
    return forward(write, Reason.WRITE, null);
  }

  private Route document(ApiRequest request, Target target) {
    List<String> segments = target.segments();
    if (!segments.isEmpty() && OWN_PATHS.contains(segments.get(0))) {
      return here(request);
    }
    boolean hasOwn = request instanceof ApiRequest.NonResource && describesACache(segments);
    return forward(request, Reason.DOCUMENT, hasOwn ? here(request) : null);
  }

  /** Of any other group or version, our own discovery would say that it does not exist. */
  private boolean describesACache(List<String> segments) {
    String path = String.join("/", segments);
    return List.of("version", "api", "apis").contains(path)
        || catalog.resources().stream()
            .map(CachedResource::type)
            .filter(Objects::nonNull)
            .anyMatch(
                type ->
                    type.group().isEmpty()
                        ? path.equals("api/" + type.version())
                        : path.equals("apis/" + type.group())
                            || path.equals("apis/" + type.apiVersion()));
  }

  private Route read(ApiRequest request, ResourcePath path) {
    if (!path.subresource().isEmpty()) {
      return forward(request, Reason.SUBRESOURCE, null);
    }
    Catalog.Edition now = catalog.edition();
    CachedResource resource = now.find(path.group(), path.version(), path.resource());
    // A crowd that a cache is about to serve must wait for it, and not fall on the apiserver.
    if (resource == null ? ResourceFinder.isAwaited(now, path) : usesOwnSyntax(request)) {
      return here(request);
    }
    if (resource == null) {
      return forward(request, Reason.UNCACHED, null);
    }
    return request instanceof ApiRequest.Read read
        ? plainRead(read, resource)
        : forward(request, Reason.QUERY, null);
  }

  private static boolean usesOwnSyntax(ApiRequest request) {
    Target target = request.target();
    return (target != null && target.ownParameter() != null)
        || (request instanceof ApiRequest.Read read && !read.info().fields().isOfEqualities());
  }

  private Route plainRead(ApiRequest.Read read, CachedResource resource) {
    ReadOptions options = read.options();
    Filter filter = options.query().filter();
    Store store = resource.storeOf(filter.onlyNamespace());
    View view = store == null ? null : store.view();
    if (store != null && view == null && store.status().state() == SyncState.ABSENT) {
      return forward(read, Reason.UNCACHED, null);
    }
    // Whether it holds an object is not known until it has synced.
    boolean mayHold = store != null && view == null && !options.query().name().isEmpty();
    if (!mayHold && !hasAll(resource.extent(), options.query(), view)) {
      return forward(read, Reason.SCOPE, null);
    }
    String token = options.continueToken();
    if (!QueryValidator.accepts(resource, options)
        || (forwarding == Forwarding.ALL
            && SelectableFields.mayBeTypo(read.info(), resource.spec()))
        || (!token.isEmpty() && !ContinueToken.isOurs(token))
        || (options.exactVersion() && view != null && view.version() != options.version())) {
      return forward(read, Reason.QUERY, null);
    }
    Route cache = cache(read, true);
    return options.query().format() == OutputFormat.TABLE
            && token.isEmpty()
            && lacksColumns(resource)
        ? forward(read, Reason.QUERY, cache)
        : cache;
  }

  private static boolean hasAll(Extent extent, Query query, @Nullable View view) {
    if (extent.isWhole() || extent.contains(query.filter(), view)) {
      return true;
    }
    String namespace = Objects.toString(query.filter().namespace(), "");
    return view != null
        && !query.name().isEmpty()
        && view.hasAllOf(namespace)
        && view.snapshot().get(namespace, query.name()) != null;
  }

  /** Only the apiserver knows the columns of a built-in type. */
  private static boolean lacksColumns(CachedResource resource) {
    ResourceType type = resource.type();
    return type != null && type.columns().isEmpty();
  }

  private static Route forward(ApiRequest request, Reason reason, @Nullable Route inOutage) {
    Target target = Objects.requireNonNull(request.target());
    if (target.ownParameter() != null) {
      return refusal(
          request,
          StatusException.badParameter(
              target.ownParameter(),
              "only a cache can apply it, and this request would go to the apiserver"));
    }
    if (request instanceof ApiRequest.Read read
        && ContinueToken.isOurs(read.options().continueToken())) {
      return refusal(
          request,
          StatusException.expired(
              "the continue token is from a cache that no longer has this list: list again without it"));
    }
    // It is reviewed as a read that the cache answers is, or its timing would tell the two apart.
    boolean isReviewed = reason == Reason.SCOPE || reason == Reason.QUERY;
    return new Route.Apiserver(target, reason, isReviewed ? request.info() : null, inOutage);
  }

  private static Route refusal(ApiRequest request, StatusException reason) {
    return new Route.Refusal(request.reviewed(), reason);
  }
}
