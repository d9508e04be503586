package dev.kubeskim.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.auth.Decision.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReviewCacheTest {
  private static final Duration TTL = Duration.ofSeconds(10);
  private static final Duration GRACE = Duration.ofMinutes(5);
  private static final Duration MOMENT = Duration.ofMillis(1);
  private static final Verdict<String> GRANTED = new Verdict.Granted<>("user", Duration.ofDays(1));
  private static final Verdict<String> DENIED = new Verdict.Refused<>(Outcome.DENIED, "");
  private static final Verdict<String> OUTAGE = new Verdict.Refused<>(Outcome.UNAVAILABLE, "");

  private final AtomicLong now = new AtomicLong();
  private final Throttle throttle = new Throttle(now::get, new WaitingRoom(pause -> task -> {}));
  private final ReviewCache<String, String> cache = new ReviewCache<>(TTL, GRACE, now::get);
  private int reviews;

  @Test
  void aVerdictIsReusedForTheTtl() {
    ask("good", GRANTED);
    ask("bad", DENIED);

    pass(TTL.minus(MOMENT));
    assertThat(ask("good", DENIED)).isEqualTo(GRANTED);
    assertThat(ask("bad", GRANTED)).isEqualTo(DENIED);
    pass(MOMENT);
    assertThat(ask("good", DENIED)).isEqualTo(DENIED);
    assertThat(ask("bad", GRANTED)).isEqualTo(GRANTED);
  }

  @Test
  void aReviewThatEndsWhileARequestLooksForItIsNotMadeAgain() {
    Queue<Runnable> atNextTick = new ArrayDeque<>();
    Ticker ticker =
        () -> {
          Optional.ofNullable(atNextTick.poll()).ifPresent(Runnable::run);
          return 0;
        };
    ReviewCache<String, String> raced = new ReviewCache<>(TTL, GRACE, ticker);
    CompletableFuture<Verdict<String>> first = new CompletableFuture<>();
    assertThat(raced.get("key", null, 0, () -> throttle, () -> first)).isNotDone();
    // The clock is first read between the look for a grant and the look for a review.
    atNextTick.add(() -> first.complete(GRANTED));

    assertThat(raced.get("key", null, 0, () -> throttle, CompletableFuture::new))
        .isCompletedWithValue(GRANTED);
  }

  @Test
  void graceRunsFromTheLastGrantHoweverOftenItIsUsed() {
    ask("key", GRANTED);

    for (int second = 1; second < TTL.plus(GRACE).toSeconds(); second++) {
      pass(Duration.ofSeconds(1));
      assertThat(ask("key", OUTAGE)).isEqualTo(GRANTED);
    }
    pass(Duration.ofSeconds(1));
    assertThat(ask("key", OUTAGE)).isEqualTo(OUTAGE);
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 60})
  void neitherTheTtlNorGraceOutlastsTheToken(int seconds) {
    Verdict<String> expiring = new Verdict.Granted<>("user", Duration.ofSeconds(seconds));
    ask("key", expiring);

    pass(Duration.ofSeconds(seconds).minus(MOMENT));
    assertThat(ask("key", OUTAGE)).isEqualTo(expiring);
    pass(MOMENT);
    assertThat(ask("key", OUTAGE)).isEqualTo(OUTAGE);
  }

  @Test
  void aTokensLifetimeComesFromItsExpiryClaim() {
    assertThat(Reviewer.lifetime(jwt(Instant.now().plusSeconds(600))).toSeconds())
        .isBetween(500L, 600L);
    assertThat(Reviewer.lifetime(jwt(Instant.now().minusSeconds(30)))).isNegative();
    for (String opaque : List.of("opaque", "a.!.c", "a.bm90IGpzb24.c", "a..c")) {
      assertThat(Reviewer.lifetime(opaque)).isGreaterThan(GRACE);
    }
  }

  @Test
  void aRevokedGrantGetsNoGrace() {
    ask("key", GRANTED);
    pass(TTL);
    ask("key", DENIED);
    pass(TTL);

    assertThat(ask("key", OUTAGE)).isEqualTo(OUTAGE);
  }

  @Test
  void inGraceNobodyWaitsForAHungReviewButItsRefusalCounts() {
    ask("key", GRANTED);
    pass(TTL);
    ask("key", OUTAGE);
    pass(Duration.ofSeconds(2));
    CompletableFuture<Verdict<String>> hung = new CompletableFuture<>();

    assertThat(cache.get("key", null, 0, () -> throttle, () -> hung)).isCompletedWithValue(GRANTED);
    hung.complete(DENIED);
    assertThat(ask("key", OUTAGE)).isEqualTo(DENIED);
  }

  @Test
  void longAfterAnOutageTheReviewIsWaitedForAgain() {
    ask("key", GRANTED);
    pass(TTL);
    ask("key", OUTAGE);
    pass(Duration.ofMinutes(1));

    assertThat(ask("key", DENIED)).isEqualTo(DENIED);
  }

  @Test
  void badKeysAreThrottledWhileAKnownOneIsRenewed() {
    ask("known", GRANTED);
    pass(TTL);
    reviews = 0;

    IntStream.range(0, 50_000).forEach(i -> ask("bad-" + i, DENIED));

    assertThat(reviews).isEqualTo(Throttle.BURST);
    assertThat(ask("known", GRANTED)).isEqualTo(GRANTED);
    assertThat(ask("new", GRANTED)).isNotEqualTo(GRANTED);
    pass(Duration.ofSeconds(1));
    assertThat(ask("new", GRANTED)).isEqualTo(GRANTED);
  }

  @Test
  void anApiserverTooBusyToAnswerIsNotFloodedEither() {
    IntStream.range(0, 1000).forEach(i -> ask("bad-" + i, OUTAGE));

    assertThat(reviews).isEqualTo(Throttle.BURST);
  }

  @Test
  void callersAreToldWhenItIsTheApiserverThatFails() {
    IntStream.range(0, Throttle.BURST).forEach(i -> ask("good-" + i, OUTAGE));

    assertThat(ask("good", GRANTED)).asString().contains("THROTTLED", "apiserver does not answer");
  }

  @Test
  void aRenewalThatThrowsDoesNotHangItsKey() {
    ask("key", GRANTED);
    pass(TTL);

    assertThat(cache.get("key", null, 0, () -> throttle, ReviewCacheTest::bug))
        .isCompletedExceptionally();
    assertThat(ask("key", DENIED)).isEqualTo(DENIED);
  }

  @Test
  void aFirstReviewThatThrowsGivesItsPermitBack() {
    assertThat(cache.get("key", null, 0, () -> throttle, ReviewCacheTest::bug))
        .isCompletedExceptionally();
    pass(TTL);

    IntStream.range(0, 1000).forEach(i -> ask("bad-" + i, DENIED));
    assertThat(reviews).isEqualTo(Throttle.BURST);
  }

  private static CompletableFuture<Verdict<String>> bug() {
    throw new IllegalStateException("thrown on purpose");
  }

  @Test
  void goodKeysUseUpNoPermits() {
    for (int i = 0; i < 10 * Throttle.BURST; i++) {
      assertThat(ask("good-" + i, GRANTED)).isEqualTo(GRANTED);
    }
  }

  /** The cache's verdict, when a review would give this one. */
  private Verdict<String> ask(String key, Verdict<String> review) {
    return cache
        .get(
            key,
            null,
            0,
            () -> throttle,
            () -> {
              reviews++;
              return CompletableFuture.completedFuture(review);
            })
        .join();
  }

  private void pass(Duration time) {
    now.addAndGet(time.toNanos());
  }

  private static String jwt(Instant expiry) {
    byte[] claims = ("{\"exp\":" + expiry.getEpochSecond() + "}").getBytes(UTF_8);
    return "header."
        + Base64.getUrlEncoder().withoutPadding().encodeToString(claims)
        + ".signature";
  }
}
