package dev.kubeskim.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.auth.Decision.Outcome;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceAttributes;
import dev.kubeskim.upstream.ClusterCredentials;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jboss.logging.Logger;

/** Makes TokenReviews and SubjectAccessReviews. Their bodies hold tokens, and are never logged. */
final class Reviewer {
  private static final Logger LOG = Logger.getLogger(Reviewer.class);
  static final Duration TIMEOUT = Duration.ofSeconds(5);
  private static final Duration UNLIMITED = Duration.ofDays(365);
  private static final int MAX_IN_FLIGHT = 1024;

  /**
   * An authenticated caller.
   *
   * @param extra compact JSON, so that equal callers are equal records
   */
  record User(String name, String uid, List<String> groups, String extra) {}

  private final ClusterCredentials credentials;
  private final HttpClient client;
  private final List<String> audiences;
  private final AtomicInteger inFlight = new AtomicInteger();
  private final AtomicBoolean failing = new AtomicBoolean();

  Reviewer(ClusterCredentials credentials, List<String> audiences) {
    this.credentials = credentials;
    this.client = credentials.newClient();
    this.audiences = audiences;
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

  CompletableFuture<Verdict<User>> authorize(User user, ResourceAttributes action) {
    Map<String, Object> attributes =
        Json.object(
            "verb", action.verb(),
            "group", action.group(),
            "version", action.version(),
            "resource", action.resource(),
            "subresource", action.subresource(),
            "namespace", action.namespace(),
            "name", action.name());
    return review(
        "authorization.k8s.io",
        "SubjectAccessReview",
        Json.object(
            "user", user.name(),
            "uid", user.uid(),
            "groups", user.groups(),
            "extra", JsonValue.of(user.extra().getBytes(UTF_8)),
            "resourceAttributes", attributes),
        status -> {
          if (status.get("allowed").isTrue()) {
            return new Verdict.Granted<>(user, UNLIMITED);
          }
          return status.get("denied").isTrue() || status.get("evaluationError").text().isEmpty()
              ? new Verdict.Refused<>(Outcome.DENIED, forbidden(user, action))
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
    HttpRequest.Builder post = client.newHttpRequestBuilder().post("application/json", body);
    post.uri(credentials.url() + path).header("Accept", "application/json");
    HttpRequest request = post.timeout(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS).build();
    // Sending may read our own token from a file, so it does not begin on the caller's thread.
    return CompletableFuture.completedFuture(request)
        .thenComposeAsync(unused -> client.sendAsync(request, byte[].class), credentials.executor())
        .orTimeout(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
        .thenApply(response -> read(kind, response, verdictOf))
        .exceptionally(failure -> unavailable(kind, "the apiserver cannot be reached"))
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

  private Verdict<User> unavailable(String kind, String cause) {
    String message = "kube-skim cannot make a " + kind + ": " + cause;
    if (failing.compareAndSet(false, true)) {
      LOG.warn(message);
    }
    return new Verdict.Refused<>(Outcome.UNAVAILABLE, message);
  }

  /** The time until a reviewed JWT expires. Other tokens do not say. */
  static Duration lifetime(String token) {
    String[] parts = token.split("\\.", -1);
    try {
      String claims = parts.length == 3 ? parts[1] : "";
      BigDecimal expiry = Json.parse(Base64.getUrlDecoder().decode(claims)).get("exp").number();
      double now = System.currentTimeMillis() / 1e3;
      return expiry == null ? UNLIMITED : Duration.ofSeconds((long) (expiry.doubleValue() - now));
    } catch (IllegalArgumentException notBase64) {
      return UNLIMITED;
    }
  }

  private static String forbidden(User user, ResourceAttributes action) {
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
