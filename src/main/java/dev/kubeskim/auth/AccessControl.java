package dev.kubeskim.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.auth.Reviewer.User;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.SkimConfig;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.meta.ResourceAttributes;
import dev.kubeskim.meta.Verb;
import jakarta.inject.Singleton;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Lets a bearer token read exactly what the apiserver would let it read. */
@Singleton
public final class AccessControl {
  private record Attempt(User user, ByteBuffer action) {}

  private final Reviewer reviewer;

  /** Keyed by the token's SHA-256, so that no token is kept. */
  private final ReviewCache<ByteBuffer, User> tokens;

  private final ReviewCache<Attempt, User> rights;
  private final Duration streamRecheck;
  private final Ticker clock;
  private final WaitingRoom room = WaitingRoom.inRealTime();
  private final Throttle unknownTokens;
  private final Cache<String, Throttle> denialsByUser =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

  AccessControl(Settings settings, ClusterCredentials credentials, Ticker clock) {
    SkimConfig.Auth auth = settings.skim().auth();
    this.reviewer = new Reviewer(credentials, auth.audiences().orElse(List.of()), clock);
    this.tokens = new ReviewCache<>(auth.cacheTtl(), auth.outageGrace(), clock);
    this.rights = new ReviewCache<>(auth.cacheTtl(), auth.outageGrace(), clock);
    this.streamRecheck = auth.streamRecheck().orElse(auth.cacheTtl());
    this.clock = clock;
    this.unknownTokens = new Throttle(clock, room);
  }

  /**
   * Decides without blocking, and at once if the answer is cached. Only a bug fails the future.
   *
   * @param action null if being authenticated is enough
   */
  public CompletableFuture<Decision> check(String token, @Nullable ResourceAttributes action) {
    return decide(token, action, null);
  }

  /**
   * Decides whether an open request may go on. It may ask every second, since reviews are made only
   * once in its interval.
   */
  public CompletableFuture<Decision> recheck(
      String token, @Nullable ResourceAttributes action, Duration interval) {
    return decide(token, action, interval);
  }

  /**
   * Decides on a request of a chained kube-skim, whose short watches and probes are one long watch
   * in all but form. Anybody can claim to be one, so an older review will do only for a caller who
   * could have kept a watch of the same objects open on it.
   */
  public CompletableFuture<Decision> checkInChain(
      String token, ResourceAttributes action, Duration interval) {
    return recheck(token, action.with(Verb.WATCH), interval)
        .thenCompose(
            ofWatch ->
                decide(
                    token,
                    action,
                    ofWatch.outcome() == Decision.Outcome.ALLOWED ? interval : null));
  }

  /**
   * An interval for one request. Each has its own, so that those that open together drift apart.
   */
  public Duration newRecheckInterval() {
    return jittered(streamRecheck, ThreadLocalRandom.current());
  }

  /**
   * Up to a quarter shorter, and never longer: the setting bounds how late a revocation is seen.
   */
  static Duration jittered(Duration time, RandomGenerator random) {
    return time.minusMillis(random.nextLong(time.toMillis() / 4 + 1));
  }

  private CompletableFuture<Decision> decide(
      String token, @Nullable ResourceAttributes action, @Nullable Duration interval) {
    if (token.isEmpty()) {
      return CompletableFuture.completedFuture(
          new Decision(Decision.Outcome.UNAUTHENTICATED, "Unauthorized: send a bearer token"));
    }
    ByteBuffer digest = ByteBuffer.wrap(Fingerprint.sha256(token.getBytes(UTF_8)));
    int bytes = WaitingRoom.bytesFor(token.length() + (action == null ? 0 : action.length()));
    return tokens
        .get(digest, interval, bytes, () -> unknownTokens, () -> reviewer.authenticate(token))
        .thenCompose(verdict -> authorize(verdict, action, interval, bytes))
        .thenApply(
            last -> last instanceof Verdict.Refused<User> no ? no.decision() : Decision.ALLOWED);
  }

  private CompletableFuture<Verdict<User>> authorize(
      Verdict<User> ofToken,
      @Nullable ResourceAttributes action,
      @Nullable Duration interval,
      int bytes) {
    if (action == null || !(ofToken instanceof Verdict.Granted<User> granted)) {
      return CompletableFuture.completedFuture(ofToken);
    }
    User user = granted.value();
    return rights
        .get(
            new Attempt(user, action.asKey()),
            interval,
            bytes,
            () -> denialsByUser.get(user.name(), name -> new Throttle(clock, room)),
            () -> reviewer.authorize(user, action))
        .thenApply(
            verdict ->
                verdict.isRefusedAs(Decision.Outcome.DENIED)
                    ? new Verdict.Refused<>(
                        Decision.Outcome.DENIED, Reviewer.forbidden(user, action))
                    : verdict);
  }
}
