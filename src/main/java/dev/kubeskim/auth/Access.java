package dev.kubeskim.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.auth.Reviewer.User;
import io.fabric8.kubernetes.client.http.HttpClient;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Lets a bearer token read exactly what the apiserver would let it read. */
public final class Access {
  private static final ThreadLocal<MessageDigest> SHA_256 = ThreadLocal.withInitial(Access::sha256);

  private record Attempt(User user, Action action) {}

  private final Reviewer reviewer;

  /** Keyed by the token's SHA-256, so that no token is kept. */
  private final ReviewCache<ByteBuffer, User> tokens;

  private final ReviewCache<Attempt, User> rights;
  private final Throttle unknownTokens = new Throttle(Ticker.systemTicker());
  private final Cache<String, Throttle> denialsByUser =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

  /**
   * Delegates to an apiserver.
   *
   * @param url the apiserver's address, with no slash at the end
   * @param executor where reviews are sent from; it may block
   */
  public Access(AuthSettings settings, String url, HttpClient client, Executor executor) {
    this.reviewer = new Reviewer(url, client, executor, settings.audiences());
    this.tokens = new ReviewCache<>(settings, Ticker.systemTicker());
    this.rights = new ReviewCache<>(settings, Ticker.systemTicker());
  }

  /**
   * Decides without blocking, and at once if the answer is cached. The future never fails.
   *
   * @param action null if being authenticated is enough
   */
  public CompletableFuture<Decision> check(String token, @Nullable Action action) {
    if (token.isEmpty()) {
      return CompletableFuture.completedFuture(
          new Decision(Decision.Outcome.UNAUTHENTICATED, "Unauthorized: send a bearer token"));
    }
    return tokens
        .get(digest(token), () -> unknownTokens, () -> reviewer.authenticate(token))
        .thenCompose(
            verdict ->
                action != null && verdict instanceof Verdict.Granted<User> granted
                    ? authorize(granted.value(), action)
                    : CompletableFuture.completedFuture(verdict))
        .thenApply(
            verdict ->
                verdict instanceof Verdict.Refused<User> refused
                    ? refused.decision()
                    : Decision.ALLOWED);
  }

  private CompletableFuture<Verdict<User>> authorize(User user, Action action) {
    return rights.get(
        new Attempt(user, action),
        () -> denialsByUser.get(user.name(), name -> new Throttle(Ticker.systemTicker())),
        () -> reviewer.authorize(user, action));
  }

  private static ByteBuffer digest(String token) {
    return ByteBuffer.wrap(SHA_256.get().digest(token.getBytes(UTF_8)));
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
