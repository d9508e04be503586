package dev.kubeskim.upstream;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds out what a resource name stands for, as kubectl would. */
final class Discovery {
  private static final String PHASE = "discovery";

  private record GroupVersion(String group, String version) {
    String path() {
      return group.isEmpty() ? "/api/" + version : "/apis/" + group + "/" + version;
    }
  }

  private final ApiserverClient apiserver;
  private final Duration timeout;
  private final ResourceName name;
  private final @Nullable ResourceType known;

  Discovery(ApiserverClient apiserver, CachedResource resource) {
    this.apiserver = apiserver;
    this.timeout = resource.spec().freshFor();
    this.known = resource.type();
    // Once found, a name stays with its group, although another may have a resource of that name.
    ResourceName configured = resource.spec().resource();
    this.name =
        known == null
            ? configured
            : new ResourceName(configured.name(), configured.version(), known.group());
  }

  JsonValue serverVersion() throws UpstreamException {
    JsonValue version = document("/version");
    if (!version.exists()) {
      // Such as a load balancer with no backend, whose 404s say nothing about any resource.
      throw new UpstreamException(
          UpstreamException.BROKEN, PHASE + ": what answers is not an apiserver");
    }
    return version;
  }

  /** The resource's type, or null if the apiserver lists none such. Short names match last. */
  @Nullable ResourceType find() throws UpstreamException {
    GroupVersion shortIn = null;
    JsonValue byShortName = JsonValue.MISSING;
    UpstreamException unanswered = null;
    for (GroupVersion place : places()) {
      JsonValue listed;
      try {
        listed = document(place.path());
      } catch (UpstreamException e) {
        // One aggregated API that is down must not hide the groups after it.
        if (name.group() != null || e.code() != 503) {
          throw e;
        }
        unanswered = e;
        continue;
      }
      for (JsonValue resource : listed.get("resources").elements()) {
        if (resource.get("name").text().contains("/")) {
          continue;
        }
        if (Stream.of("name", "singularName", "kind")
            .anyMatch(key -> resource.get(key).text().equalsIgnoreCase(name.name()))) {
          return describe(place, resource);
        }
        if (shortIn == null && resource.get("shortNames").texts().contains(name.name())) {
          shortIn = place;
          byShortName = resource;
        }
      }
    }
    if (shortIn == null && unanswered != null) {
      throw unanswered;
    }
    return shortIn == null ? null : describe(shortIn, byShortName);
  }

  /** Where to look, in order: the core group first, and each group's preferred version first. */
  private Set<GroupVersion> places() throws UpstreamException {
    Set<GroupVersion> places = new LinkedHashSet<>(List.of(new GroupVersion("", "v1")));
    List<JsonValue> groups =
        name.group() == null
            ? document("/apis").get("groups").elements()
            : name.group().isEmpty() ? List.of() : List.of(document("/apis/" + name.group()));
    for (JsonValue group : groups) {
      Stream.concat(
              Stream.of(group.get("preferredVersion")), group.get("versions").elements().stream())
          .filter(JsonValue::isObject)
          .map(version -> new GroupVersion(group.get("name").text(), version.get("version").text()))
          .forEach(places::add);
    }
    places.removeIf(place -> !name.allows(place.group(), place.version()));
    return places;
  }

  private ResourceType describe(GroupVersion place, JsonValue resource) throws UpstreamException {
    String plural = resource.get("name").text();
    String kind = resource.get("kind").text();
    if (!resource.get("verbs").texts().containsAll(List.of("list", "watch"))) {
      throw new UpstreamException(
          UpstreamException.WRONG_SETTINGS,
          PHASE + ": " + plural + " cannot be listed and watched");
    }
    JsonValue crd = crd(place.group(), plural).get("spec");

    String listKind = crd.get("names").get("listKind").text();
    List<ResourceType.PrinterColumn> columns =
        crd.get("versions").elements().stream()
            .filter(version -> version.get("name").text().equals(place.version()))
            .flatMap(version -> version.get("additionalPrinterColumns").elements().stream())
            .map(Discovery::column)
            .toList();
    // A starting apiserver refuses the CRD for a moment, so what it said before stands.
    if (!crd.exists()
        && known != null
        && known.isServedAt(place.group(), place.version(), plural)) {
      listKind = known.listKind();
      columns = known.columns();
    }
    return new ResourceType(
        place.group(),
        place.version(),
        plural,
        resource.get("singularName").text(),
        kind,
        listKind.isEmpty() ? kind + "List" : listKind,
        resource.get("namespaced").isTrue(),
        resource.get("shortNames").texts(),
        resource.get("categories").texts(),
        columns);
  }

  /** The resource's CRD; missing for a built-in type, or without the right to read it. */
  private JsonValue crd(String group, String plural) throws UpstreamException {
    if (!group.contains(".")) {
      return JsonValue.MISSING;
    }
    try {
      return document(
          "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + plural + "." + group);
    } catch (UpstreamException e) {
      if (e.code() == 403 || (known != null && e.code() != UpstreamException.BROKEN)) {
        return JsonValue.MISSING;
      }
      throw e;
    }
  }

  private static ResourceType.PrinterColumn column(JsonValue column) {
    BigDecimal priority = column.get("priority").number();
    return new ResourceType.PrinterColumn(
        column.get("name").text(),
        column.get("type").text(),
        column.get("format").text(),
        column.get("description").text(),
        priority == null ? 0 : priority.intValue(),
        column.get("jsonPath").text());
  }

  private JsonValue document(String path) throws UpstreamException {
    try {
      return apiserver.document(PHASE, path, timeout);
    } catch (UpstreamException e) {
      if (e.code() == 404) {
        return JsonValue.MISSING;
      }
      throw e;
    }
  }
}
