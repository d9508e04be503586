package dev.kubeskim.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.auth.Decision.Outcome;
import dev.kubeskim.client.ClusterClient;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.client.Jwt;
import dev.kubeskim.client.RequestFailure;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceAttributes;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jboss.logging.Logger;

/** Makes TokenReviews and SubjectAccessReviews. Their bodies hold tokens, and are never logged. */
final class Reviewer {
  private static final Logger LOG = Logger.getLogger(Reviewer.class);
  private static final Duration UNLIMITED = Duration.ofDays(365);

  /** While some reviews fail and some pass, each failure would be a new run of them. */
  private static final Duration BETWEEN_WARNINGS = Duration.ofSeconds(10);

  private static final int MAX_IN_FLIGHT = 1024;
  static final int MAX_CONNECTIONS = 32;

  /**
   * An authenticated caller.
   *
   * @param extra compact JSON, so that equal callers are equal records
   */
  record User(String name, String uid, List<String> groups, String extra) {}

  private final ClusterClient client;
  private final ReviewSender sender;
  private final List<String> audiences;
  private final AtomicInteger inFlight = new AtomicInteger();
  private final AtomicBoolean failing = new AtomicBoolean();
  private final Ticker clock;
  private volatile long warnedAt;

  Reviewer(ClusterCredentials credentials, List<String> audiences, Ticker clock) {
    this.client = credentials.newClient(MAX_CONNECTIONS);
    this.sender = ReviewSender.inRealTime(clock);
    this.audiences = audiences;
    this.clock = clock;
    this.warnedAt = clock.read() - BETWEEN_WARNINGS.toNanos();
  }

  CompletableFuture<Verdict<User>> authenticate(String token) {
    return review(
        "authentication.k8s.io",
        "TokenReview",
        Json.object("token", token, "audiences", audiences.isEmpty() ? null : audiences),
        status -> {
          boolean forUs =
              audiences.isEmpty()
                  || status.get("audiences").texts().stream().anyMatch(audiences::contains);
          if (!status.get("authenticated").isTrue() || !forUs) {
            return new Verdict.Refused<>(Outcome.UNAUTHENTICATED, "Unauthorized");
          }
          JsonValue user = status.get("user");
          return new Verdict.Granted<>(
              new User(
                  user.get("username").text(),
                  user.get("uid").text(),
                  user.get("groups").texts(),
                  user.get("extra").toString()),
              lifetime(token));
        });
  }

  /** A denial is cached, so it has no message. {@link #forbidden} makes one for each request. */
  CompletableFuture<Verdict<User>> authorize(User user, ResourceAttributes action) {
    return review(
        "authorization.k8s.io",
        "SubjectAccessReview",
        Json.object(
            "user", user.name(),
            "uid", user.uid(),
            "groups", user.groups(),
            "extra", JsonValue.of(user.extra().getBytes(UTF_8)),
            "resourceAttributes", action.asJson()),
        status -> {
          if (status.get("allowed").isTrue()) {
            return new Verdict.Granted<>(user, UNLIMITED);
          }
          return status.get("denied").isTrue() || status.get("evaluationError").text().isEmpty()
              ? new Verdict.Refused<>(Outcome.DENIED, "")
              : new Verdict.Refused<>(Outcome.UNAVAILABLE, "the apiserver's authorizer has failed");
        });
  }

  private CompletableFuture<Verdict<User>> review(
      String group, String kind, Object spec, Function<JsonValue, Verdict<User>> verdictOf) {
    if (inFlight.incrementAndGet() > MAX_IN_FLIGHT) {
      inFlight.decrementAndGet();
      return CompletableFuture.completedFuture(unavailable(kind, "too many are under way"));
    }
    String path = "/apis/" + group + "/v1/" + kind.toLowerCase(Locale.ROOT) + "s";
    byte[] body = Json.encode(Json.object("apiVersion", group + "/v1", "kind", kind, "spec", spec));
    ReviewSender.Post post = timeout -> client.post(path, body, timeout);
    // Composed, so that the count goes down again even if sending throws.
    return CompletableFuture.completedFuture(post)
        .thenCompose(sender::send)
        .thenApply(response -> read(kind, response, verdictOf))
        .exceptionally(failure -> unreachable(kind, failure))
        .whenComplete((verdict, failure) -> inFlight.decrementAndGet());
  }

  private Verdict<User> read(
      String kind, HttpResponse<byte[]> response, Function<JsonValue, Verdict<User>> verdictOf) {
    if (!response.isSuccessful()) {
      return unavailable(kind, "the apiserver answered " + response.code());
    }
    JsonValue status = Json.parse(response.body()).get("status");
    if (!status.isObject()) {
      return unavailable(kind, "the reply has no status");
    }
    failing.set(false);
    return verdictOf.apply(status);
  }

  /** The caller may be anybody, so only the log gets the cause. */
  private Verdict<User> unreachable(String kind, Throwable failure) {
    String detail = ": " + RequestFailure.of(failure).message();
    return unavailable(kind, "the apiserver cannot be reached", detail);
  }

  private Verdict<User> unavailable(String kind, String cause) {
    return unavailable(kind, cause, "");
  }

  private Verdict<User> unavailable(String kind, String cause, String logged) {
    String message = "kube-skim cannot make a " + kind + ": " + cause;
    if (clock.read() - warnedAt >= BETWEEN_WARNINGS.toNanos()
        && failing.compareAndSet(false, true)) {
      warnedAt = clock.read();
      LOG.warn(message + logged);
    }
    return new Verdict.Refused<>(Outcome.UNAVAILABLE, message);
  }

  /** The time until a reviewed JWT expires. Other tokens do not say. */
  static Duration lifetime(String token) {
    Instant expiry = Jwt.expiry(token);
    return expiry == null
        ? UNLIMITED
        : Duration.ofSeconds(Instant.now().until(expiry, ChronoUnit.SECONDS));
  }

  static String forbidden(User user, ResourceAttributes action) {
    String group = action.group().isEmpty() ? "" : "." + action.group();
    String name = action.name().isEmpty() ? "" : " " + Json.cite(action.name());
    String subresource = action.subresource().isEmpty() ? "" : "/" + action.subresource();
    String namespace = "in the namespace " + Json.cite(action.namespace());
    return (action.resource() + group + name + " is forbidden: User " + Json.cite(user.name()))
        + (" cannot " + action.verb() + " resource " + Json.cite(action.resource() + subresource))
        + (" in API group " + Json.cite(action.group()) + " ")
        + (action.namespace().isEmpty() ? "at the cluster scope" : namespace);
  }
}
