package dev.kubeskim.auth;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.auth.Reviewer.User;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.SkimConfig;
import dev.kubeskim.json.Digest;
import dev.kubeskim.meta.ResourceAttributes;
import dev.kubeskim.meta.Verb;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Lets a bearer token read exactly what the apiserver would let it read. */
@Singleton
public final class AccessControl {
  private static final String BEARER = "Bearer ";

  private final Reviewer reviewer;

  /** Keyed by the token's SHA-256, so that no token is kept. */
  private final ReviewCache<Digest, User> tokens;

  private final ReviewCache<Attempt, User> rights;
  private final BulkReviews bulk;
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
    this.bulk =
        new BulkReviews(
            reviewer::authorize,
            new ReviewBudget(settings.skim().limits().reviews(), clock),
            new ReviewCache<>(
                Collections.min(List.of(auth.cacheTtl(), streamRecheck)),
                auth.outageGrace(),
                clock),
            streamRecheck);
    this.clock = clock;
    this.unknownTokens = new Throttle(clock, room);
  }

  /**
   * Prepares to decide on a request.
   *
   * @param authorization the header of that name, or empty
   * @param action null if being authenticated is enough
   */
  public Check checkOf(String authorization, @Nullable ResourceAttributes action) {
    String token = tokenIn(authorization);
    Digest tokenKey = token.isEmpty() ? null : Digest.of(token);
    // Each request has its own interval, so that those that open together drift apart.
    return new Check(
        authorization, tokenKey, action, jittered(streamRecheck, ThreadLocalRandom.current()));
  }

  /**
   * Up to a quarter shorter, and never longer: the setting bounds how late a revocation is seen.
   */
  static Duration jittered(Duration time, RandomGenerator random) {
    return time.minusMillis(random.nextLong(time.toMillis() / 4 + 1));
  }

  private static String tokenIn(String authorization) {
    return authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())
        ? authorization.substring(BEARER.length()).strip()
        : "";
  }

  /**
   * The decisions on one request. They never block, and come at once if the answer is cached. Only
   * a bug fails their futures.
   */
  public final class Check {
    /** The request has this string anyway, whereas the token would be a copy. */
    private final String authorization;

    private final @Nullable ResourceAttributes action;
    private final Duration interval;

    /** Null if there is no token. */
    private final @Nullable Digest tokenKey;

    private final @Nullable Digest actionKey;
    private final int bytes;

    private Check(
        String authorization,
        @Nullable Digest tokenKey,
        @Nullable ResourceAttributes action,
        Duration interval) {
      this.authorization = authorization;
      this.action = action;
      this.interval = interval;
      this.tokenKey = tokenKey;
      this.actionKey = action == null ? null : action.asKey();
      this.bytes =
          WaitingRoom.bytesFor(authorization.length() + (action == null ? 0 : action.length()));
    }

    public CompletableFuture<Decision> ofNewRequest() {
      return decide(null);
    }

    /**
     * Whether the request may stay open. It may ask every second, since reviews are made only once
     * in its interval.
     */
    public CompletableFuture<Decision> ofOpenRequest() {
      return decide(interval);
    }

    /**
     * For a chained kube-skim, whose short watches and probes are one long watch in all but form.
     * Anybody can claim to be one, so an older review will do only for a caller who could have kept
     * a watch of the same objects open on it.
     */
    public CompletableFuture<Decision> ofRequestInChain() {
      if (action == null) {
        return ofNewRequest();
      }
      return new Check(authorization, tokenKey, action.with(Verb.WATCH), interval)
          .ofOpenRequest()
          .thenCompose(
              ofWatch ->
                  ofWatch.outcome() == Decision.Outcome.ALLOWED ? ofOpenRequest() : ofNewRequest());
    }

    /**
     * For a request that needs many rights. It fails with the refusal of a token that is no good.
     */
    public CompletableFuture<Caller> caller() {
      return authenticate(null).thenApply(verdict -> new Caller(verdict.orThrow(), bulk));
    }

    private CompletableFuture<Decision> decide(@Nullable Duration maxAge) {
      return authenticate(maxAge)
          .thenCompose(verdict -> authorize(verdict, maxAge))
          .thenApply(
              last -> last instanceof Verdict.Refused<User> no ? no.decision() : Decision.ALLOWED);
    }

    private CompletableFuture<Verdict<User>> authenticate(@Nullable Duration maxAge) {
      if (tokenKey == null) {
        return CompletableFuture.completedFuture(
            new Verdict.Refused<>(
                Decision.Outcome.UNAUTHENTICATED, "Unauthorized: send a bearer token"));
      }
      return tokens.get(
          tokenKey,
          maxAge,
          bytes,
          () -> unknownTokens,
          () -> reviewer.authenticate(tokenIn(authorization)));
    }

    private CompletableFuture<Verdict<User>> authorize(
        Verdict<User> ofToken, @Nullable Duration maxAge) {
      ResourceAttributes asked = action;
      if (asked == null
          || actionKey == null
          || !(ofToken instanceof Verdict.Granted<User> granted)) {
        return CompletableFuture.completedFuture(ofToken);
      }
      User user = granted.value();
      return rights
          .get(
              new Attempt(user, actionKey),
              maxAge,
              bytes,
              () -> denialsByUser.get(user.name(), name -> new Throttle(clock, room)),
              () -> reviewer.authorize(user, asked))
          .thenApply(
              verdict ->
                  verdict.isRefusedAs(Decision.Outcome.DENIED)
                      ? new Verdict.Refused<>(
                          Decision.Outcome.DENIED, Reviewer.forbidden(user, asked))
                      : verdict);
    }
  }
}
