package dev.kubeskim.auth;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.client.RequestFailure;
import dev.kubeskim.json.JsonValue;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends a review, and sends it again as an apiserver's delegated authentication would: up to five
 * times in ten seconds, with pauses that start at half a second and grow by half.
 *
 * @param after gives an executor that runs a task after a pause
 */
record ReviewSender(Ticker clock, Function<Duration, Executor> after) {
  static final int TRIES = 5;

  /** The most that all tries and pauses take together. */
  static final Duration DEADLINE = Duration.ofSeconds(10);

  private static final Duration TRY_TIMEOUT = Duration.ofSeconds(5);
  private static final Duration SHORTEST_TRY = Duration.ofSeconds(1);
  private static final double FIRST_PAUSE_MILLIS = 500;
  private static final double FACTOR = 1.5;
  private static final double JITTER = 0.2;
  private static final Set<Integer> RETRIABLE = Set.of(429, 500, 504);

  /** Makes one try, within a time limit. */
  interface Post {
    CompletableFuture<HttpResponse<byte[]>> within(Duration timeout);
  }

  static ReviewSender inRealTime(Ticker clock) {
    return new ReviewSender(
        clock,
        pause -> CompletableFuture.delayedExecutor(pause.toNanos(), NANOSECONDS, Runnable::run));
  }

  /** The outcome of the last try. */
  CompletableFuture<HttpResponse<byte[]>> send(Post post) {
    return send(post, 1, clock.read() + DEADLINE.toNanos());
  }

  private CompletableFuture<HttpResponse<byte[]>> send(Post post, int tries, long deadline) {
    long left = Math.max(deadline - clock.read(), SHORTEST_TRY.toNanos());
    long timeout = Math.min(TRY_TIMEOUT.toNanos(), left);
    CompletableFuture<HttpResponse<byte[]>> sent =
        post.within(Duration.ofNanos(timeout)).orTimeout(timeout, NANOSECONDS);
    return sent.handle(
            (response, failure) -> {
              Duration pause = failure == null ? pause(response, tries) : pause(failure, tries);
              if (pause == null
                  || tries == TRIES
                  || pause.plus(SHORTEST_TRY).toNanos() > deadline - clock.read()) {
                return sent;
              }
              return CompletableFuture.completedFuture(post)
                  .thenComposeAsync(again -> send(again, tries + 1, deadline), after.apply(pause));
            })
        .thenCompose(Function.identity());
  }

  /** Null if another try is of no use. */
  private static @Nullable Duration pause(HttpResponse<byte[]> response, int tries) {
    if (response.code() == 401) {
      // It is about our own credentials, which have now been renewed.
      return tries == 1 ? Duration.ZERO : null;
    }
    String header = response.header("Retry-After");
    BigDecimal seconds = header == null ? null : JsonValue.number(header);
    if (response.isSuccessful() || (seconds == null && !RETRIABLE.contains(response.code()))) {
      return null;
    }
    double asked =
        seconds == null ? 0 : Math.min(seconds.doubleValue(), (double) DEADLINE.toSeconds());
    return backoff(tries, asked * 1000);
  }

  private static @Nullable Duration pause(Throwable failure, int tries) {
    return RequestFailure.of(failure).kind() == RequestFailure.Kind.RESET
        ? backoff(tries, 0)
        : null;
  }

  private static Duration backoff(int tries, double atLeastMillis) {
    double millis = Math.max(atLeastMillis, FIRST_PAUSE_MILLIS * Math.pow(FACTOR, tries - 1));
    return Duration.ofMillis(
        (long) (millis * (1 + ThreadLocalRandom.current().nextDouble(JITTER))));
  }
}
