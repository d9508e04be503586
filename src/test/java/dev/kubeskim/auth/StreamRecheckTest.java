package dev.kubeskim.auth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.auth.Decision.Outcome;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Open streams ask every second, as they do in the service. Each has one key, of its real two. */
class StreamRecheckTest {
  private static final Duration TTL = Duration.ofSeconds(10);
  private static final Duration GRACE = Duration.ofMinutes(5);
  private static final Duration RECHECK = Duration.ofMinutes(5);
  private static final int CROWD = 300;
  private static final Verdict<String> GRANTED = new Verdict.Granted<>("user", Duration.ofDays(1));
  private static final Verdict<String> DENIED = new Verdict.Refused<>(Outcome.DENIED, "");
  private static final Verdict<String> OUTAGE = new Verdict.Refused<>(Outcome.UNAVAILABLE, "");

  private long second;
  private final Throttle throttle = new Throttle(this::nanos, new WaitingRoom(pause -> task -> {}));
  private final ReviewCache<Integer, String> cache = new ReviewCache<>(TTL, GRACE, this::nanos);
  private final Random random = new Random(1);
  private final Map<Long, Integer> reviewsBySecond = new HashMap<>();
  private final Map<Integer, Duration> open = new HashMap<>();
  private Verdict<String> apiserver = GRANTED;

  @Test
  void idleStreamsCostUnderAReviewAMinuteAndDoNotRecheckTogether() {
    openStreams(CROWD, RECHECK);

    runUntil(1800);

    assertThat(open).hasSize(CROWD);
    int ofBothKinds = 2 * reviewsBySecond.values().stream().mapToInt(count -> count).sum();
    assertThat(ofBothKinds / 30.0 / CROWD).isBetween(0.4, 0.5);
    assertThat(reviewsBySecond.values()).allMatch(count -> count <= CROWD / 10);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 10, 300})
  void aRevokedStreamEndsWithinTheSettingWhateverTheTtl(int seconds) {
    openStreams(CROWD, Duration.ofSeconds(seconds));
    apiserver = DENIED;

    runUntil(seconds * 3L / 4 - 1);
    assertThat(open).hasSize(CROWD);
    runUntil(seconds);
    assertThat(open).isEmpty();
  }

  @Test
  void aNewRequestIsReviewedAfterTheTtlAndItsRefusalEndsTheStream() {
    openStreams(1, RECHECK);
    apiserver = DENIED;
    runUntil(TTL.toSeconds());

    assertThat(ask(0, null)).isEqualTo(DENIED);
    runUntil(second + 1);
    assertThat(open).isEmpty();
  }

  @Test
  void aStreamDoesNotOutlastItsToken() {
    apiserver = new Verdict.Granted<>("user", Duration.ofSeconds(60));
    openStreams(1, RECHECK);
    apiserver = OUTAGE;

    runUntil(59);
    assertThat(open).hasSize(1);
    runUntil(60);
    assertThat(open).isEmpty();
  }

  @Test
  void withTheDefaultAnOutageEndsStreamsAfterExactlyTheTtlAndTheGrace() {
    openStreams(CROWD, TTL);
    apiserver = OUTAGE;

    runUntil(TTL.plus(GRACE).toSeconds() - 1);
    assertThat(open).hasSize(CROWD);
    runUntil(second + 1);
    assertThat(open).isEmpty();
  }

  @Test
  void aStreamWhoseReviewIsLongAgoGetsTheWholeGraceAndSoDoesItsReconnect() {
    openStreams(CROWD, RECHECK);
    runUntil(220);
    assertThat(reviewsBySecond).isEmpty();
    apiserver = OUTAGE;

    runUntil(second + GRACE.toSeconds());
    assertThat(open).hasSize(CROWD);
    assertThat(ask(0, null)).isEqualTo(GRANTED);
    runUntil(RECHECK.plus(GRACE).toSeconds());
    assertThat(open).isEmpty();
  }

  @Test
  void aGrantOnWhichNoStreamRestsGetsNoLongerGrace() {
    openStreams(1, RECHECK);
    ask(-1, null);
    apiserver = OUTAGE;

    runUntil(TTL.plus(GRACE).toSeconds());
    assertThat(ask(-1, null)).isEqualTo(OUTAGE);
  }

  @ParameterizedTest
  @ValueSource(ints = {310, 460, 520})
  void neitherAnOutageNorItsEndCausesABurst(int recovery) {
    openStreams(CROWD, RECHECK);
    apiserver = OUTAGE;
    runUntil(recovery);
    apiserver = GRANTED;

    runUntil(1200);
    assertThat(open).hasSize(CROWD);
    assertThat(reviewsBySecond.values()).allMatch(count -> count <= CROWD / 10);
  }

  /** All in the same second. The reviews that admit them are not counted. */
  private void openStreams(int count, Duration recheck) {
    List<Duration> intervals =
        Stream.generate(() -> AccessControl.jittered(recheck, random)).limit(count).toList();
    for (int key = 0; key < count; key++) {
      assertThat(ask(key, null)).isEqualTo(apiserver);
      open.put(key, intervals.get(key));
    }
    reviewsBySecond.clear();
  }

  private void runUntil(long last) {
    while (second < last) {
      second++;
      open.entrySet().removeIf(it -> ask(it.getKey(), it.getValue()) instanceof Verdict.Refused<?>);
    }
  }

  private Verdict<String> ask(int key, Duration interval) {
    return cache.get(key, interval, 0, () -> throttle, this::review).join();
  }

  private CompletableFuture<Verdict<String>> review() {
    reviewsBySecond.merge(second, 1, Integer::sum);
    return CompletableFuture.completedFuture(apiserver);
  }

  private long nanos() {
    return Duration.ofSeconds(second).toNanos();
  }
}
