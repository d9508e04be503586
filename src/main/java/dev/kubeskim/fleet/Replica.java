package dev.kubeskim.fleet;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.config.Forwarding;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.Verb;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * This process as a member of its fleet. At each <em>look</em> it lists the Leases, has each
 * resource's {@link Agreement} take a step, writes its own Lease, and deletes those of the dead. It
 * has no thread, and is for one at a time.
 */
final class Replica {
  private static final Logger LOG = Logger.getLogger(Replica.class);

  /** The period is {@code skim.heartbeat}, but a rollout will not wait for a long one. */
  private static final Duration LONGEST_PERIOD = Duration.ofSeconds(30);

  private static final int TICKS_A_PERIOD = 15;
  private static final int CALM_LOOKS_A_PERIOD = 3;

  private final String name;
  private final String holder;
  private final Leases leases;
  private final Catalog catalog;
  private final Duration period;
  private final Ticker clock;
  private final InstantSource calendar;
  private final Expiry expiry;
  private final Map<String, Agreement> agreements = new TreeMap<>();

  private final boolean forwardsWrites;
  private volatile FleetStatus status;

  /** The others' Leases at the last look; null before the first. */
  private @Nullable List<Lease> lastPeers;

  /** Whether its first look failed, so that others may have gone unseen while it served. */
  private boolean missedPeers;

  private long lookedAt;
  private long renewedAt;

  /** When a look last succeeded. */
  private long workedAt;

  /** A hash of what the Leases said at the last look, and when that last changed. */
  private int news;

  private long newsAt;

  Replica(
      String name,
      String holder,
      Leases leases,
      Catalog catalog,
      Duration heartbeat,
      Forwarding forwarding,
      Ticker clock,
      InstantSource calendar) {
    this.name = name;
    this.holder = holder;
    this.leases = leases;
    this.catalog = catalog;
    this.period = Collections.min(List.of(heartbeat, LONGEST_PERIOD));
    this.clock = clock;
    this.calendar = calendar;
    this.forwardsWrites = forwarding == Forwarding.ALL;
    this.workedAt = clock.read();
    // Until it has looked, a replica that forwards anything presumes another that forwards writes.
    Set<Map<String, Set<Verb>>> writers =
        forwarding == Forwarding.NONE ? Set.of() : Set.of(Map.of());
    this.status = new FleetStatus(0, List.of(), "", Map.of(), writers);
    this.expiry = new Expiry(clock, calendar);
    this.lookedAt = this.newsAt = this.renewedAt = clock.read() - period.toNanos();
  }

  /** Any thread may ask. */
  FleetStatus status() {
    return status;
  }

  /** Looks if that is due, and gives the pause before the next call. */
  Duration tick() {
    if (isDue()) {
      lookedAt = clock.read();
      try {
        look();
      } catch (IOException e) {
        failed(requireNonNullElse(e.getMessage(), e.toString()));
      }
    }
    return period.dividedBy(TICKS_A_PERIOD);
  }

  /** A round takes several looks, so they are frequent for a while after anything has changed. */
  private boolean isDue() {
    if (hasPassed(lookedAt, period.dividedBy(CALM_LOOKS_A_PERIOD))) {
      return true;
    }
    return status.failure().isEmpty()
        && (!hasPassed(newsAt, period) || served().entrySet().stream().anyMatch(this::isUntold));
  }

  private boolean isUntold(Map.Entry<String, CachedResource> served) {
    Agreement agreement = agreements.get(served.getKey());
    return agreement == null || !agreement.isAbout(served.getValue());
  }

  private boolean hasPassed(long since, Duration time) {
    return clock.read() - since >= time.toNanos();
  }

  private void look() throws IOException {
    List<Lease> all = leases.list();
    List<Lease> peers = all.stream().filter(lease -> !lease.name().equals(name)).toList();
    List<Lease> expired = expiry.expiredOf(peers);
    Map<String, CachedResource> served = served();
    Map<String, Stance> stances = step(served, peers);
    List<String> unsettled = unsettled();
    Map<String, Set<Verb>> hazards = Hazards.of(peers, stances, status.hazards(), unsettled);
    // It refuses those writes before its Lease says so.
    status =
        new FleetStatus(
            status.replicas(), status.unsettled(), status.failure(), hazards, status.writers());
    renew(
        all.stream().filter(lease -> lease.name().equals(name)).findFirst().orElse(null),
        served,
        stances);
    // Only now, so that a replica which never saw the dead learns from us that they were there.
    for (Lease dead : expired) {
      leases.deleteIfUnchanged(dead);
    }
    int now = Objects.hash(stances, peers.stream().map(Lease::stances).toList(), expired.size());
    newsAt = now == news ? newsAt : clock.read();
    news = now;
    if (!status.failure().isEmpty()) {
      LOG.info("skim.fleet: the Leases work again");
    }
    workedAt = clock.read();
    Set<Map<String, Set<Verb>>> writers =
        peers.stream().map(Lease::refused).filter(Objects::nonNull).collect(Collectors.toSet());
    status = new FleetStatus(peers.size() + 1, unsettled, "", hazards, writers);
  }

  private Map<String, Stance> step(Map<String, CachedResource> served, List<Lease> peers) {
    agreements.keySet().retainAll(served.keySet());
    Map<String, Stance> stances = new HashMap<>();
    served.forEach(
        (key, resource) -> {
          List<Stance> theirs = stancesOn(key, peers);
          Agreement agreement =
              agreements.computeIfAbsent(key, first -> begin(key, resource, theirs.isEmpty()));
          Checkpoints.learn(key, resource, peers);
          agreement.step(resource, theirs);
          stances.put(key, agreement.stance());
        });
    missedPeers = false;
    lastPeers = peers;
    return stances;
  }

  /**
   * Another shape may have gone between this cache's list and now, with no other replica to see.
   */
  private Agreement begin(String key, CachedResource resource, boolean isAlone) {
    String shape = Agreement.shapeOf(resource);
    boolean hadOther =
        stancesOn(key, lastPeers).stream().anyMatch(peer -> !peer.shape().equals(shape));
    return new Agreement(resource, isAlone && (missedPeers || hadOther), period, clock);
  }

  private static List<Stance> stancesOn(String key, @Nullable List<Lease> peers) {
    return Stream.ofNullable(peers)
        .flatMap(List::stream)
        .map(peer -> peer.stances().get(key))
        .filter(Objects::nonNull)
        .toList();
  }

  /** In a chain, a cache's shape is not known until it has content. */
  private Map<String, CachedResource> served() {
    Map<String, CachedResource> served = new HashMap<>();
    for (CachedResource resource : catalog.resources()) {
      ResourceType type = resource.type();
      if (type != null) {
        String key = type.qualifiedName() + "/" + type.version();
        if (agreements.containsKey(key) || !resource.snapshots().isEmpty()) {
          served.putIfAbsent(key, resource);
        }
      }
    }
    return served;
  }

  private void renew(
      @Nullable Lease own, Map<String, CachedResource> served, Map<String, Stance> stances)
      throws IOException {
    Map<String, Set<Verb>> hazards = new HashMap<>();
    served.forEach((key, resource) -> hazards.put(key, Hazards.of(resource)));
    Map<String, Set<Verb>> refused =
        forwardsWrites ? Hazards.refusedWith(catalog.resources(), status.hazards()) : null;
    if (own == null
        || !Objects.equals(own.refused(), refused)
        || !own.stances().equals(stances)
        || hasPassed(renewedAt, period.dividedBy(4))) {
      String version = own == null ? "" : own.resourceVersion();
      Duration duration = period.plusSeconds(5);
      leases.write(
          new Lease(
              name,
              version,
              holder,
              calendar.instant(),
              duration,
              stances,
              Checkpoints.of(served),
              hazards,
              refused));
      renewedAt = clock.read();
    }
  }

  private List<String> unsettled() {
    return agreements.entrySet().stream()
        .filter(each -> !each.getValue().isSettled())
        .map(Map.Entry::getKey)
        .toList();
  }

  private void failed(String reason) {
    if (Thread.currentThread().isInterrupted()) {
      return;
    }
    expiry.startOver();
    missedPeers |= lastPeers == null;
    agreements.values().forEach(Agreement::loseTouch);
    if (!status.failure().equals(reason)) {
      LOG.warnf("skim.fleet: %s; until that is mended, watchers may keep an old shape", reason);
    }
    // Leases that fail for long must not stop reads. They fail for the others too, as a rule.
    Set<Map<String, Set<Verb>>> writers = hasPassed(workedAt, period) ? Set.of() : status.writers();
    status = new FleetStatus(status.replicas(), unsettled(), reason, status.hazards(), writers);
  }

  /**
   * Spares the others the wait for its Lease to expire, unless they have yet to learn something
   * from it. It must serve nothing from here on.
   */
  void leave() {
    boolean isNews =
        agreements.entrySet().stream()
            .anyMatch(each -> each.getValue().isAloneInRound(stancesOn(each.getKey(), lastPeers)));
    try {
      if (!isNews && lastPeers != null) {
        leases.delete(name);
      }
    } catch (IOException e) {
      LOG.warnf("skim.fleet: %s; the other replicas will wait for ours to expire", e.getMessage());
    }
  }
}
