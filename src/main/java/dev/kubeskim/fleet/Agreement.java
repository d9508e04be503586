package dev.kubeskim.fleet;

import static java.util.Comparator.comparingLong;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Cordon;
import dev.kubeskim.cache.Cordon.Company;
import dev.kubeskim.cache.Horizon;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.View;
import dev.kubeskim.cache.Writer;
import dev.kubeskim.fleet.Stance.Phase;
import java.time.Duration;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * One replica's part in fencing off the old shapes of one resource. No replica leads.
 *
 * <p>While two shapes are served, a watcher can carry objects of either to any replica, and its
 * version does not tell which. Whoever sees two shapes begins a <em>round</em>, and the others join
 * it. Once one shape is left:
 *
 * <ol>
 *   <li>Each replica gives its resumed watchers only interim versions, and says so.
 *   <li>When all have said so, any of them asks for etcd's version. That is the <em>fence</em>: no
 *       watcher that may hold the old shape has a version above it, or can get one. If several ask,
 *       the highest answer counts.
 *   <li>Each replica says when its lists are above the fence. For a quiet resource it lists again.
 *   <li>When all have said so, a client that lists is safe wherever it does. Each replica now ends
 *       the watches that began at or below the fence, and refuses new ones from there.
 * </ol>
 */
final class Agreement {
  private static final Logger LOG = Logger.getLogger(Agreement.class);

  /** A few watchers need not wait for the spread that a crowd needs. */
  private static final Duration SPREAD_A_WATCHER = Duration.ofMillis(50);

  private final Duration period;
  private final Ticker clock;
  private CachedResource resource;
  private Stance stance;
  private Cordon cordon = Cordon.NONE;

  /** Whether this replica has its own cause for a round, whatever the others say. */
  private boolean owesRound;

  private boolean isAlone;
  private long movedAt;

  /** When this phase's probe or list was asked for, if it has been. */
  private @Nullable Long askedAt;

  /** {@code missedPeers} is true if another shape may have gone since it was first served. */
  Agreement(CachedResource resource, boolean missedPeers, Duration period, Ticker clock) {
    this.period = period;
    this.clock = clock;
    this.resource = resource;
    this.stance = Stance.first(shapeOf(resource));
    this.owesRound = missedPeers;
    this.movedAt = clock.read();
  }

  static String shapeOf(CachedResource resource) {
    return HexFormat.of().toHexDigits(resource.shape().digest());
  }

  Stance stance() {
    return stance;
  }

  /** Whether its stance is about this cache as it is now. */
  boolean isAbout(CachedResource served) {
    return served.equals(resource) && shapeOf(served).equals(stance.shape());
  }

  /** Whether no watcher can get away with an old shape. */
  boolean isSettled() {
    return stance.phase() == Phase.PASSED && cordon.refused() == stance.fence();
  }

  /** Whether the fleet would forget an unsettled round if this replica's Lease were deleted. */
  boolean isAloneInRound(List<Stance> peers) {
    return !isSettled() && peers.stream().noneMatch(peer -> peer.round() >= stance.round());
  }

  /** Goes as far as it can. The stores keep to the new stance before anybody is told of it. */
  void step(CachedResource served, List<Stance> peers) {
    resource = served;
    isAlone = peers.isEmpty();
    String shape = shapeOf(served);
    boolean isMixed = peers.stream().anyMatch(peer -> !peer.shape().equals(shape));
    joinOrBeginRound(shape, isMixed, peers);
    if (!isMixed && stance.phase() == Phase.MIXED) {
      move(stance.in(Phase.DOUBTING));
    }
    applyCordon();
    if (stance.hasReached(Phase.DOUBTING)) {
      findFence(peers);
    }
    if (stance.phase() == Phase.FENCED) {
      pass();
    }
    if (stance.phase() == Phase.PASSED && !isSettled() && (allAgree(peers) || isOverdue())) {
      bind();
    }
    applyCordon();
  }

  /** The Leases have failed. Interim versions cost clients lists, so they must not last. */
  void loseTouch() {
    if (stance.phase() == Phase.DOUBTING && isOverdue()) {
      owesRound = true;
      move(stance.in(Phase.MIXED));
      applyCordon();
    }
  }

  private void joinOrBeginRound(String shape, boolean isMixed, List<Stance> peers) {
    // Replicas that reload together may never see each other's old shape.
    owesRound |= !shape.equals(stance.shape()) && !peers.isEmpty();
    if (isEtcdBelowFence()) {
      // It was restored, and lists would not get past the fence for a long time.
      owesRound = true;
      cordon = Cordon.NONE;
    }
    long round = peers.stream().mapToLong(Stance::round).reduce(stance.round(), Math::max);
    boolean isOpen =
        Stream.concat(Stream.of(stance), peers.stream())
            .noneMatch(each -> each.round() == round && each.hasReached(Phase.DOUBTING));
    long next = owesRound || (isMixed && !isOpen) ? round + 1 : round;
    owesRound = false;
    if (next == stance.round()) {
      stance = new Stance(shape, next, stance.phase(), stance.fence());
      return;
    }
    if (isMixed && stance.phase() != Phase.MIXED) {
      LOG.infof("%s: another replica serves it in another shape", resource.spec().name());
    }
    move(new Stance(shape, next, Phase.MIXED, 0));
  }

  private boolean isEtcdBelowFence() {
    return views().anyMatch(view -> view.log().lostUpTo() > 0)
        && horizonSince(movedAt).filter(horizon -> horizon.version() < stance.fence()).isPresent();
  }

  private void findFence(List<Stance> peers) {
    long fence =
        peers.stream()
            .filter(peer -> peer.round() == stance.round())
            .mapToLong(Stance::fence)
            .reduce(stance.fence(), Math::max);
    if (fence == 0 && stance.phase() == Phase.DOUBTING && allHaveReached(Phase.DOUBTING, peers)) {
      fence = probe();
    }
    if (fence > stance.fence()) {
      move(new Stance(stance.shape(), stance.round(), Phase.FENCED, fence));
    }
  }

  /** The version that etcd has had since the first call, or zero while that is not known. */
  private long probe() {
    if (askedAt != null) {
      return horizonSince(askedAt).map(Horizon::version).orElse(0L);
    }
    askedAt = clock.read();
    // A reflector that begins again probes first.
    writersOf(views()).limit(1).forEach(writer -> writer.restart(() -> {}));
    return 0;
  }

  private void pass() {
    List<View> behind = views().filter(view -> view.version() <= stance.fence()).toList();
    if (behind.isEmpty()) {
      move(stance.in(Phase.PASSED));
    } else if (askedAt == null && clock.read() - movedAt >= period.toNanos() / 20) {
      // By now our Lease has been written, which takes etcd past the fence. If the resource is in
      // another etcd, a second list would not help either, and its next write will.
      askedAt = clock.read();
      writersOf(behind.stream()).forEach(Writer::relist);
    }
  }

  private boolean allAgree(List<Stance> peers) {
    return peers.stream().allMatch(stance::equals);
  }

  private boolean allHaveReached(Phase phase, List<Stance> peers) {
    return peers.stream()
        .allMatch(peer -> peer.round() == stance.round() && peer.hasReached(phase));
  }

  /** A replica that renews its Lease but cannot follow the resource must not hold the rest up. */
  private boolean isOverdue() {
    return clock.read() - movedAt >= 2 * period.toNanos();
  }

  private void bind() {
    long watchers = resource.counters().watchers.sum();
    Duration spread = Collections.min(List.of(period, SPREAD_A_WATCHER.multipliedBy(watchers)));
    cordon = new Cordon(cordon.company(), stance.fence(), stance.fence(), clock.read(), spread);
    LOG.infof(
        "%s: the fleet has one shape; watchers from version %d or before must list again",
        resource.spec().name(), stance.fence());
  }

  private void applyCordon() {
    long doubted = stance.phase() == Phase.DOUBTING ? Long.MAX_VALUE : stance.fence();
    Cordon now = cordon.with(company(), Math.max(doubted, cordon.refused()));
    resource.stores().forEach(store -> store.fence().cordon(now));
  }

  private Company company() {
    if (stance.phase() == Phase.MIXED) {
      return Company.MIXED;
    }
    return isAlone ? Company.NOBODY : Company.ALIKE;
  }

  private void move(Stance next) {
    stance = next;
    movedAt = clock.read();
    askedAt = null;
  }

  private Optional<Horizon> horizonSince(long time) {
    return resource.stores().stream()
        .map(Store::horizon)
        .filter(Objects::nonNull)
        .filter(horizon -> horizon.askedAt() - time >= 0)
        .max(comparingLong(Horizon::version));
  }

  private Stream<View> views() {
    return resource.stores().stream().map(Store::view).filter(Objects::nonNull);
  }

  private static Stream<Writer> writersOf(Stream<View> views) {
    return views.map(view -> view.store().writer()).filter(Objects::nonNull);
  }
}
