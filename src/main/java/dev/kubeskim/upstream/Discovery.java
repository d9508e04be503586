package dev.kubeskim.upstream;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceName.Reading;
import dev.kubeskim.meta.ResourceType;
import java.math.BigDecimal;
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

  /** Where discovery's documents come from. */
  interface Documents {
    JsonValue get(String path) throws UpstreamException;
  }

  private final Documents documents;
  private final ResourceName name;
  private final @Nullable ResourceType known;

  Discovery(ApiserverClient apiserver, CachedResource resource) {
    this(
        path -> apiserver.document(PHASE, path, resource.spec().freshFor()),
        resource.spec().resource(),
        resource.type());
  }

  /** {@code known} is what was found the last time, if anything. */
  Discovery(Documents documents, ResourceName name, @Nullable ResourceType known) {
    this.documents = documents;
    this.name = name;
    this.known = known;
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

  /** The resource's type, or null if the apiserver lists none such. */
  @Nullable ResourceType find() throws UpstreamException {
    UpstreamException forbidden = null;
    for (Reading reading : readings()) {
      try {
        ResourceType found = find(reading);
        if (found != null) {
          return found;
        }
      } catch (UpstreamException e) {
        // An account that may discover only its own groups is refused those of other readings.
        if (e.code() != 403) {
          throw e;
        }
        forbidden = e;
      }
    }
    if (forbidden != null) {
      throw forbidden;
    }
    return null;
  }

  /** Once found, a name stays with its group, although another may have a resource of that name. */
  private List<Reading> readings() {
    ResourceType before = known;
    if (before == null) {
      return name.readings();
    }
    return name.readings().stream()
        .filter(reading -> reading.allows(before.group(), before.version()))
        .limit(1)
        .map(reading -> new Reading(reading.version(), before.group(), false))
        .toList();
  }

  /** Short names match last. */
  private @Nullable ResourceType find(Reading reading) throws UpstreamException {
    GroupVersion shortIn = null;
    JsonValue byShortName = JsonValue.MISSING;
    UpstreamException unanswered = null;
    for (GroupVersion place : places(reading)) {
      JsonValue listed;
      try {
        listed = document(place.path());
      } catch (UpstreamException e) {
        // One aggregated API that is down must not hide the groups after it.
        if (!reading.anyGroup() || e.code() != 503) {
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
  private Set<GroupVersion> places(Reading reading) throws UpstreamException {
    Set<GroupVersion> places = new LinkedHashSet<>(List.of(new GroupVersion("", "v1")));
    List<JsonValue> groups =
        reading.anyGroup()
            ? document("/apis").get("groups").elements()
            : reading.group().isEmpty() ? List.of() : List.of(document("/apis/" + reading.group()));
    for (JsonValue group : groups) {
      Stream.concat(
              Stream.of(group.get("preferredVersion")), group.get("versions").elements().stream())
          .filter(JsonValue::isObject)
          .map(version -> new GroupVersion(group.get("name").text(), version.get("version").text()))
          .forEach(places::add);
    }
    places.removeIf(place -> !reading.allows(place.group(), place.version()));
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
      return documents.get(path);
    } catch (UpstreamException e) {
      if (e.code() == 404) {
        return JsonValue.MISSING;
      }
      throw e;
    }
  }
}
