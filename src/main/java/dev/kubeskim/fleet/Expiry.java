package dev.kubeskim.fleet;

import com.github.benmanes.caffeine.cache.Ticker;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the Leases of replicas that have died. As in client-go's leader election, a Lease expires
 * once we have seen it unchanged for its duration, so that the nodes' clocks need not agree.
 */
final class Expiry {
  /** A replica that keeps crashing would never see its earlier Leases for long enough. */
  private static final Duration ANCIENT = Duration.ofMinutes(10);

  private record Sighting(String resourceVersion, long since) {}

  private final Ticker clock;
  private final InstantSource calendar;
  private Map<String, Sighting> sightings = Map.of();

  Expiry(Ticker clock, InstantSource calendar) {
    this.clock = clock;
    this.calendar = calendar;
  }

  /** Takes the other replicas' Leases as they are now. */
  List<Lease> expiredOf(List<Lease> peers) {
    Map<String, Sighting> before = sightings;
    sightings = new HashMap<>();
    for (Lease peer : peers) {
      Sighting last = before.get(peer.name());
      boolean isSame = last != null && last.resourceVersion().equals(peer.resourceVersion());
      sightings.put(
          peer.name(), isSame ? last : new Sighting(peer.resourceVersion(), clock.read()));
    }
    return peers.stream().filter(this::hasExpired).toList();
  }

  private boolean hasExpired(Lease peer) {
    Sighting sighting = sightings.get(peer.name());
    long unchangedFor = sighting == null ? 0 : clock.read() - sighting.since();
    return unchangedFor > peer.duration().toNanos()
        || peer.renewTime().plus(peer.duration()).plus(ANCIENT).isBefore(calendar.instant());
  }

  /** What kept us from the apiserver may have kept the others from it too. */
  void startOver() {
    sightings = Map.of();
  }
}
