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
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * One replica's Lease. Replicas of different releases read each other's, so its form may only grow.
 *
 * @param resourceVersion empty for one that has yet to be created
 * @param stances by resource, such as {@code releases.fleet.example.com/v1}
 * @param checkpoints by resource too, for those that have one store
 * @param hazards by resource too; see {@link Hazards}. Earlier releases tell none.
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
    boolean forwardsWrites) {
  static final String FLEET_LABEL = "kube-skim/fleet";

  private static final String SHAPES_ANNOTATION = "kube-skim/shapes";
  private static final String WRITES_ANNOTATION = "kube-skim/forwards-writes";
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
                List<String> named = entry.get(HAZARDS).texts();
                hazards.put(
                    resource,
                    Hazards.ALL.stream()
                        .filter(write -> named.contains(write.toString()))
                        .collect(Collectors.toUnmodifiableSet()));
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
        metadata.get("annotations").get(WRITES_ANNOTATION).text().equals("true"));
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
            entry.put(HAZARDS, writes.stream().map(Verb::toString).sorted().toList());
          }
          shapes.put(resource, entry);
        });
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
            Map.of(
                SHAPES_ANNOTATION,
                new String(Json.encode(shapes), UTF_8),
                WRITES_ANNOTATION,
                Boolean.toString(forwardsWrites))),
        "spec",
        Json.object(
            "holderIdentity", holder,
            "leaseDurationSeconds", duration.toSeconds(),
            "renewTime", MICRO_TIME.format(renewTime)));
  }
}
