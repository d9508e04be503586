package dev.kubeskim.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.Checkpoint;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.Verb;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One replica's Lease. Replicas of different releases read each other's, so its form may only grow.
 *
 * @param resourceVersion empty for one that has yet to be created
 * @param stances by resource, such as {@code releases.fleet.example.com/v1}
 * @param checkpoints by resource too, for those that have one store
 * @param hazards by resource too; see {@link Hazards}. Earlier releases tell none.
 * @param refused the writes that it does not forward, by qualified name; null if it forwards none
 */
record Lease(
    String name,
    String resourceVersion,
    String holder,
    Instant renewTime,
    Duration duration,
    Map<String, Stance> stances,
    Map<String, Checkpoint> checkpoints,
    Map<String, Set<Verb>> hazards,
    @Nullable Map<String, Set<Verb>> refused) {
  static final String FLEET_LABEL = "kube-skim/fleet";

  private static final String SHAPES_ANNOTATION = "kube-skim/shapes";
  private static final String REFUSED_ANNOTATION = "kube-skim/refused-writes";
  private static final String HAZARDS = "unsafe";
  private static final DateTimeFormatter MICRO_TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS'Z'").withZone(ZoneOffset.UTC);

  static Lease of(JsonValue json) {
    JsonValue metadata = json.get("metadata");
    JsonValue spec = json.get("spec");
    Map<String, Stance> stances = new HashMap<>();
    Map<String, Checkpoint> checkpoints = new HashMap<>();
    Map<String, Set<Verb>> hazards = new HashMap<>();
    Json.parse(metadata.get("annotations").get(SHAPES_ANNOTATION).text().getBytes(UTF_8))
        .forEachMember(
            (resource, entry) -> {
              stances.put(resource, Stance.of(entry));
              if (entry.get(HAZARDS).isArray()) {
                hazards.put(resource, Hazards.parse(entry.get(HAZARDS)));
              }
              BigDecimal version = entry.get("version").number();
              BigDecimal checksum = entry.get("checksum").number();
              if (version != null && checksum != null) {
                checkpoints.put(
                    resource, new Checkpoint(version.longValue(), checksum.longValue()));
              }
            });
    BigDecimal seconds = spec.get("leaseDurationSeconds").number();
    return new Lease(
        metadata.get("name").text(),
        metadata.get("resourceVersion").text(),
        spec.get("holderIdentity").text(),
        Objects.requireNonNullElse(spec.get("renewTime").time(), Instant.EPOCH),
        Duration.ofSeconds(seconds == null ? 0 : seconds.intValue()),
        stances,
        checkpoints,
        hazards,
        refusedIn(metadata.get("annotations").get(REFUSED_ANNOTATION)));
  }

  private static @Nullable Map<String, Set<Verb>> refusedIn(JsonValue annotation) {
    if (!annotation.exists()) {
      return null;
    }
    Map<String, Set<Verb>> refused = new HashMap<>();
    Json.parse(annotation.text().getBytes(UTF_8))
        .forEachMember((resource, writes) -> refused.put(resource, Hazards.parse(writes)));
    return refused;
  }

  boolean serves(String resource, String shape) {
    Stance stance = stances.get(resource);
    return stance != null && stance.shape().equals(shape);
  }

  Map<String, Object> toJson(String fleet) {
    Map<String, Object> shapes = new TreeMap<>();
    stances.forEach(
        (resource, stance) -> {
          Map<String, Object> entry = stance.toJson();
          Checkpoint checkpoint = checkpoints.get(resource);
          if (checkpoint != null) {
            entry.put("version", checkpoint.version());
            entry.put("checksum", checkpoint.checksum());
          }
          Set<Verb> writes = hazards.get(resource);
          if (writes != null) {
            entry.put(HAZARDS, Hazards.names(writes));
          }
          shapes.put(resource, entry);
        });
    Map<String, Object> annotations =
        Json.object(SHAPES_ANNOTATION, new String(Json.encode(shapes), UTF_8));
    if (refused != null) {
      Map<String, Object> named = new TreeMap<>();
      refused.forEach((resource, writes) -> named.put(resource, Hazards.names(writes)));
      annotations.put(REFUSED_ANNOTATION, new String(Json.encode(named), UTF_8));
    }
    return Json.object(
        "apiVersion",
        "coordination.k8s.io/v1",
        "kind",
        "Lease",
        "metadata",
        Json.object(
            "name",
            name,
            "resourceVersion",
            resourceVersion,
            "labels",
            Map.of(FLEET_LABEL, fleet),
            "annotations",
            annotations),
        "spec",
        Json.object(
            "holderIdentity", holder,
            "leaseDurationSeconds", duration.toSeconds(),
            "renewTime", MICRO_TIME.format(renewTime)));
  }
}
