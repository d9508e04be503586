package dev.kubeskim.server;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.auth.AccessControl;
import dev.kubeskim.auth.Decision;
import dev.kubeskim.config.Settings;
import dev.kubeskim.meta.ResourceAttributes;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.RequestInfo;
import dev.kubeskim.response.ApiExchange;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.http.HttpHeaders;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lets a request go on if its bearer token may make it. */
@Singleton
final class Authorization {
  private final @Nullable AccessControl access;
  private final Map<Decision.Outcome, Counter> decisions = new EnumMap<>(Decision.Outcome.class);

  Authorization(Settings settings, Instance<AccessControl> access, MeterRegistry registry) {
    this.access = settings.authenticates() ? access.get() : null;
    for (Decision.Outcome outcome : Decision.Outcome.values()) {
      decisions.put(
          outcome,
          Counter.builder("skim.auth.decisions")
              .description("Access decisions on new requests")
              .tag("decision", outcome.name().toLowerCase(Locale.ROOT))
              .register(registry));
    }
  }

  boolean isOn() {
    return access != null;
  }

  /**
   * Any other outcome, such as a bad token, is answered here.
   *
   * @param info null if a valid token is enough
   */
  void review(
      ApiExchange exchange,
      @Nullable RequestInfo info,
      Runnable allowed,
      Consumer<StatusException> denied) {
    AccessControl reviews = requireNonNull(access);
    boolean isChained = exchange.isChained();
    ResourceAttributes attributes = info == null ? null : attributesOf(info, isChained);
    String header = requireNonNullElse(exchange.header(HttpHeaders.AUTHORIZATION), "");
    AccessControl.Check check = reviews.checkOf(header, attributes);
    exchange.setReauthorize(
        () -> exchange.onEventLoop(check.ofOpenRequest()).map(Decision::enforce).mapEmpty());
    CompletableFuture<Decision> decided =
        isChained ? check.ofRequestInChain() : check.ofNewRequest();
    exchange.after(
        exchange.whileClientWaits(decided),
        decision -> {
          requireNonNull(decisions.get(decision.outcome())).increment();
          if (decision.outcome() == Decision.Outcome.DENIED) {
            denied.accept(StatusException.forbidden(decision.message()));
          } else {
            decision.enforce();
            allowed.run();
          }
        });
  }

  private static ResourceAttributes attributesOf(RequestInfo info, boolean isChained) {
    return isChained ? info.attributesInChain() : info.attributes();
  }
}
