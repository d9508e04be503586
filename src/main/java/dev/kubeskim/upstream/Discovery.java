package dev.kubeskim.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceName.Reading;
import dev.kubeskim.meta.ResourceType;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds out what a resource name stands for, as kubectl would. */
final class Discovery {
  static final String PHASE = "discovery";
  static final String DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/";

  private record GroupVersion(String group, String version) {
    String path() {
      return group.isEmpty() ? "/api/" + version : "/apis/" + group + "/" + version;
    }
  }

  /** Where discovery's documents come from. */
  interface Documents {
    CompletableFuture<JsonValue> get(String path);
  }

  private final Documents documents;
  private final ResourceName name;
  private final @Nullable ResourceType known;

  /** {@code known} is what was found the last time, if anything. */
  Discovery(Documents documents, ResourceName name, @Nullable ResourceType known) {
    this.documents = documents;
    this.name = name;
    this.known = known;
  }

  CompletableFuture<JsonValue> serverVersion() {
    return document("/version")
        .thenApply(
            version -> {
              if (!version.exists()) {
                // Such as a load balancer with no backend, whose 404s say nothing of any resource.
                throw new UpstreamException(
                    UpstreamException.BROKEN, PHASE + ": what answers is not an apiserver");
              }
              return version;
            });
  }

  /** The resource's type, or empty if the apiserver lists none such. */
  CompletableFuture<Optional<ResourceType>> find() {
    return findAmong(readings().iterator(), null);
  }

  private CompletableFuture<Optional<ResourceType>> findAmong(
      Iterator<Reading> readings, @Nullable UpstreamException forbidden) {
    if (!readings.hasNext()) {
      return forbidden == null ? completedFuture(Optional.empty()) : failedFuture(forbidden);
    }
    Reading reading = readings.next();
    return places(reading)
        .thenCompose(places -> new Search(reading, places.iterator()).next())
        .handle(
            (found, failure) -> {
              if (failure == null) {
                return found.isPresent() ? completedFuture(found) : findAmong(readings, forbidden);
              }
              // An account that may discover only its own groups is refused those of other
              // readings.
              return Futures.cause(failure) instanceof UpstreamException e && e.code() == 403
                  ? findAmong(readings, e)
                  : CompletableFuture.<Optional<ResourceType>>failedFuture(failure);
            })
        .thenCompose(outcome -> outcome);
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

  /** One reading's way through its places. Short names match last. */
  private final class Search {
    private final Reading reading;
    private final Iterator<GroupVersion> places;
    private @Nullable GroupVersion shortIn;
    private JsonValue byShortName = JsonValue.MISSING;
    private @Nullable UpstreamException unanswered;

    Search(Reading reading, Iterator<GroupVersion> places) {
      this.reading = reading;
      this.places = places;
    }

    CompletableFuture<Optional<ResourceType>> next() {
      if (places.hasNext()) {
        GroupVersion place = places.next();
        return Futures.catching(document(place.path()), this::passOver)
            .thenCompose(listed -> lookIn(place, listed));
      }
      if (shortIn != null) {
        return describe(shortIn, byShortName);
      }
      return unanswered == null ? completedFuture(Optional.empty()) : failedFuture(unanswered);
    }

    /** One aggregated API that is down must not hide the groups after it. */
    private CompletableFuture<JsonValue> passOver(UpstreamException failure) {
      if (!reading.anyGroup() || failure.code() != 503) {
        throw failure;
      }
      unanswered = failure;
      return completedFuture(JsonValue.MISSING);
    }

    private CompletableFuture<Optional<ResourceType>> lookIn(GroupVersion place, JsonValue listed) {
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
      return next();
    }
  }

  private CompletableFuture<Set<GroupVersion>> places(Reading reading) {
    CompletableFuture<List<JsonValue>> groups =
        reading.anyGroup()
            ? document("/apis").thenApply(all -> all.get("groups").elements())
            : reading.group().isEmpty()
                ? completedFuture(List.of())
                : document("/apis/" + reading.group()).thenApply(List::of);
    return groups.thenApply(found -> places(reading, found));
  }

  /** Where to look, in order: the core group first, and each group's preferred version first. */
  private static Set<GroupVersion> places(Reading reading, List<JsonValue> groups) {
    Set<GroupVersion> places = new LinkedHashSet<>(List.of(new GroupVersion("", "v1")));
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

  private CompletableFuture<Optional<ResourceType>> describe(
      GroupVersion place, JsonValue resource) {
    String plural = resource.get("name").text();
    if (!DiscoveryDocuments.isWatchable(resource)) {
      throw new UpstreamException(
          UpstreamException.WRONG_SETTINGS,
          PHASE + ": " + plural + " cannot be listed and watched");
    }
    return crd(place.group(), plural)
        .thenApply(crd -> Optional.of(describe(place, resource, crd.get("spec"))));
  }

  private ResourceType describe(GroupVersion place, JsonValue resource, JsonValue crd) {
    String plural = resource.get("name").text();
    String kind = resource.get("kind").text();
    String listKind = crd.get("names").get("listKind").text();
    List<ResourceType.PrinterColumn> columns =
        crd.get("versions").elements().stream()
            .filter(version -> version.get("name").text().equals(place.version()))
            .flatMap(version -> version.get("additionalPrinterColumns").elements().stream())
            .map(ResourceType.PrinterColumn::of)
            .toList();
    if (crd.exists() && columns.isEmpty()) {
      columns = List.of(ResourceType.PrinterColumn.AGE);
    }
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
  private CompletableFuture<JsonValue> crd(String group, String plural) {
    if (!group.contains(".")) {
      return completedFuture(JsonValue.MISSING);
    }
    return Futures.catching(
        document(DEFINITIONS + plural + "." + group),
        e ->
            e.code() == 403 || (known != null && e.code() != UpstreamException.BROKEN)
                ? completedFuture(JsonValue.MISSING)
                : failedFuture(e));
  }

  private CompletableFuture<JsonValue> document(String path) {
    return Futures.catching(
        documents.get(path),
        e -> e.code() == 404 ? completedFuture(JsonValue.MISSING) : failedFuture(e));
  }
}
