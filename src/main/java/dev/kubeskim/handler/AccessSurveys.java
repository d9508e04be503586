package dev.kubeskim.handler;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.auth.AccessControl;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.config.Settings;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.query.Clearance;
import dev.kubeskim.query.Cost;
import dev.kubeskim.request.ApiRequest;
import dev.kubeskim.request.Query;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.Workers;
import io.vertx.core.http.HttpHeaders;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts the {@link AccessSurvey} of each request that needs one. */
@Singleton
final class AccessSurveys {
  private final @Nullable AccessControl access;
  private final int limit;
  private final Workers workers;
  private final ClientMemory memory;
  private final Ticker clock;
  private final Map<AccessSurvey.Subject, CompletableFuture<Clearance>> underWay =
      new ConcurrentHashMap<>();

  AccessSurveys(
      Settings settings,
      Instance<AccessControl> access,
      Workers workers,
      ClientMemory memory,
      Ticker clock) {
    this.access = settings.authenticates() ? access.get() : null;
    this.limit = settings.skim().limits().reviews();
    this.workers = workers;
    this.memory = memory;
    this.clock = clock;
  }

  boolean isNeededFor(ApiRequest.Read request) {
    return access != null && request.needsManyRights();
  }

  /** Goes on with what the caller may list of the resources, or refuses the request. */
  void clear(
      ApiExchange exchange,
      ApiRequest.Read request,
      List<CachedResource> resources,
      Consumer<Clearance> then) {
    if (!isNeededFor(request)) {
      then.accept(Clearance.ALL);
      return;
    }
    workers.checkRoom(Cost.LOW);
    String header = requireNonNullElse(exchange.header(HttpHeaders.AUTHORIZATION), "");
    // The survey keeps the request in memory even if its client leaves.
    Reservation kept =
        reserve(
            (long) Query.BYTES_A_CHARACTER * request.target().query().length() + header.length());
    CompletableFuture<Clearance> cleared =
        requireNonNull(access)
            .checkOf(header, null)
            .caller()
            .thenCompose(caller -> join(AccessSurvey.Subject.of(caller, resources, request)))
            .whenComplete((clearance, failure) -> kept.release());
    exchange.after(exchange.whileClientWaits(cleared), then);
  }

  /** A user's held requests all fall due together, and would each hold thousands of questions. */
  private CompletableFuture<Clearance> join(AccessSurvey.Subject subject) {
    CompletableFuture<Clearance> ours = new CompletableFuture<>();
    CompletableFuture<Clearance> earlier = underWay.putIfAbsent(subject, ours);
    if (earlier != null) {
      return earlier;
    }
    Executor worker = workers.executor(Cost.LOW);
    CompletableFuture.completedFuture(new AccessSurvey(this, subject))
        .thenComposeAsync(survey -> survey.run(worker), worker)
        .whenComplete((clearance, failure) -> underWay.remove(subject))
        .thenApply(ours::complete)
        .exceptionally(ours::completeExceptionally);
    return ours;
  }

  /** The most reviews that one request may need. */
  int limit() {
    return limit;
  }

  Ticker clock() {
    return clock;
  }

  Reservation reserve(long bytes) {
    return memory.reserveOrRefuse(ClientMemory.Use.LONG, bytes);
  }
}
