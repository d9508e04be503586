package dev.kubeskim.fleet;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import java.math.BigDecimal;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What one replica says in its Lease about one resource. {@link Agreement} has the rules.
 *
 * @param shape the digest of its cache's shape
 * @param round how often, as far as it knows, the fleet has served two shapes
 * @param fence zero until this round's is known
 */
record Stance(String shape, long round, Phase phase, long fence) {
  /** How far a replica is in a round. It only moves down this list. */
  enum Phase {
    /** Another shape may still be served. */
    MIXED,
    /** It tells no resumed watcher a version that could be resumed from. */
    DOUBTING,
    /** It knows the fence. */
    FENCED,
    /** Its lists report versions above the fence. */
    PASSED
  }

  /** That of a replica which knows of no other shape, past or present. */
  static Stance first(String shape) {
    return new Stance(shape, 0, Phase.PASSED, 0);
  }

  /** A phase that this release does not know holds the others up, as {@code MIXED} does. */
  static Stance of(JsonValue json) {
    String shape = json.get("shape").text();
    long round = number(json.get("round"));
    Phase phase =
        Stream.of(Phase.values())
            .filter(each -> each.name().equals(json.get("phase").text()))
            .findFirst()
            .orElse(Phase.MIXED);
    return round == 0 ? first(shape) : new Stance(shape, round, phase, number(json.get("fence")));
  }

  private static long number(JsonValue json) {
    BigDecimal number = json.number();
    return number == null ? 0 : number.longValue();
  }

  Map<String, Object> toJson() {
    return round == 0
        ? Json.object("shape", shape)
        : Json.object("shape", shape, "round", round, "phase", phase.name(), "fence", fence);
  }

  Stance in(Phase next) {
    return new Stance(shape, round, next, fence);
  }

  boolean hasReached(Phase least) {
    return phase.compareTo(least) >= 0;
  }
}
