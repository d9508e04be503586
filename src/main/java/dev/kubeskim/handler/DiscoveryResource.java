package dev.kubeskim.handler;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.Readiness;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.ResourceScope;
import io.smallrye.common.annotation.NonBlocking;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jboss.resteasy.reactive.server.ServerExceptionMapper;

/** The apiserver's discovery documents, describing just what is cached. */
@Path("/")
@NonBlocking
public final class DiscoveryResource {
  private final Catalog catalog;

  DiscoveryResource(Catalog catalog) {
    this.catalog = catalog;
  }

  @GET
  @Path("version")
  public Response version() {
    JsonValue version = catalog.serverVersion();
    if (version == null) {
      throw StatusException.notYet("the apiserver has not been reached yet");
    }
    return json(version.bytes());
  }

  @GET
  @Path("api")
  public Response coreVersions() {
    Map<String, Object> document =
        Json.object("kind", "APIVersions", "versions", versions(typesOf("")));
    document.put("serverAddressByClientCIDRs", List.of());
    return json(Json.encode(document));
  }

  @GET
  @Path("api/{version}")
  public Response coreResources(@PathParam("version") String version) {
    return resources("", version);
  }

  @GET
  @Path("apis")
  public Response groups() {
    Map<String, List<ResourceType>> byGroup =
        types()
            .filter(type -> !type.group().isEmpty())
            .collect(groupingBy(ResourceType::group, LinkedHashMap::new, toList()));
    List<Map<String, Object>> groups = new ArrayList<>();
    byGroup.forEach((group, types) -> groups.add(describe(group, types.stream())));
    return document("APIGroupList", Map.of("groups", groups));
  }

  @GET
  @Path("apis/{group}")
  public Response group(@PathParam("group") String group) {
    return document("APIGroup", describe(group, typesOf(group)));
  }

  @GET
  @Path("apis/{group}/{version}")
  public Response resources(
      @PathParam("group") String group, @PathParam("version") String version) {
    List<ResourceType> types =
        typesOf(group).filter(type -> type.version().equals(version)).toList();
    if (types.isEmpty()) {
      throw notCached();
    }
    return document(
        "APIResourceList",
        Json.object(
            "groupVersion", types.get(0).apiVersion(),
            "resources", types.stream().map(DiscoveryResource::describe).toList()));
  }

  @ServerExceptionMapper
  Response refuse(StatusException status) {
    return Response.status(status.code())
        .type(MediaType.APPLICATION_JSON)
        .header("Retry-After", status.isRetriable() ? "1" : null)
        .entity(status.toJson())
        .build();
  }

  private static Map<String, Object> describe(String group, Stream<ResourceType> types) {
    List<Map<String, Object>> versions =
        versions(types).stream()
            .map(version -> Json.object("groupVersion", group + "/" + version, "version", version))
            .toList();
    if (versions.isEmpty()) {
      throw notCached();
    }
    return Json.object("name", group, "versions", versions, "preferredVersion", versions.get(0));
  }

  private static Map<String, Object> describe(ResourceType type) {
    return Json.object(
        "name", type.plural(),
        "singularName", type.singular(),
        "namespaced", type.namespaced(),
        "kind", type.kind(),
        "verbs", List.of("get", "list", "watch"),
        "shortNames", type.shortNames().isEmpty() ? null : type.shortNames(),
        "categories", type.categories().isEmpty() ? null : type.categories());
  }

  private static List<String> versions(Stream<ResourceType> types) {
    return types.map(ResourceType::version).distinct().toList();
  }

  private Stream<ResourceType> typesOf(String group) {
    return types().filter(type -> type.group().equals(group));
  }

  /**
   * Refuses while a required resource is undiscovered: clients would cache the short answer. But
   * after a start in an outage, that would hide the resources that came from disk until it ends.
   */
  private Stream<ResourceType> types() {
    Catalog.Edition now = catalog.edition();
    Membership membership = now.membership();
    boolean waits = now.resources().stream().noneMatch(CachedResource::bridgesOutage);
    if (waits && !membership.awaited().isEmpty()) {
      throw StatusException.notYet("the wildcards are not resolved: " + membership.doubt());
    }
    List<ResourceType> types = new ArrayList<>();
    for (CachedResource resource : now.resources()) {
      ResourceType type = resource.type();
      SyncStatus status = resource.status();
      if (waits
          && type == null
          && status.state() != SyncState.ABSENT
          && resource.isAwaited()
          && !Readiness.isGivenUp(resource, membership)) {
        throw ResourceScope.unserved(resource, status);
      }
      if (type != null && status.state() != SyncState.ABSENT) {
        types.add(type);
      }
    }
    return types.stream();
  }

  private static Response document(String kind, Map<String, Object> content) {
    Map<String, Object> document = Json.object("kind", kind, "apiVersion", "v1");
    document.putAll(content);
    return json(Json.encode(document));
  }

  private static Response json(byte[] body) {
    return Response.ok(body, MediaType.APPLICATION_JSON).build();
  }

  private static StatusException notCached() {
    return StatusException.noSuchPath("kube-skim caches nothing in that group and version");
  }
}
