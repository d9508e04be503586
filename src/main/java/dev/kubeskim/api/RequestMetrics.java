package dev.kubeskim.api;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.auth.Decision;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Counts requests and access decisions. No label's value comes from a caller. */
final class RequestMetrics {
  private record Series(String resource, Verb verb, int code) {}

  private final MeterRegistry registry;
  private final Map<Series, Counter> requests = new ConcurrentHashMap<>();
  private final Map<Decision.Outcome, Counter> decisions = new EnumMap<>(Decision.Outcome.class);
  private final Counter heldEvaluations;
  private final Counter cachedAnswers;

  RequestMetrics(MeterRegistry registry, Outlet outlet) {
    this.registry = registry;
    for (Decision.Outcome outcome : Decision.Outcome.values()) {
      decisions.put(
          outcome,
          Counter.builder("skim.auth.decisions")
              .description("Access decisions on new requests")
              .tag("decision", outcome.name().toLowerCase(Locale.ROOT))
              .register(registry));
    }
    heldEvaluations =
        Counter.builder("skim.held.evaluations")
            .description("Evaluations made for held requests")
            .register(registry);
    cachedAnswers =
        Counter.builder("skim.answer.cache.hits")
            .description("Answers taken from the cache of answers")
            .register(registry);
    Gauge.builder("skim.buffered.bytes", outlet::buffered)
        .description("Memory held for responses that clients have not yet taken")
        .register(registry);
  }

  void request(String resource, Verb verb, int code) {
    requests.computeIfAbsent(new Series(resource, verb, code), this::register).increment();
  }

  private Counter register(Series series) {
    return Counter.builder("skim.requests")
        .description("Requests, counted when their status is known")
        .tag("resource", series.resource())
        .tag("verb", series.verb().toString())
        .tag("code", Integer.toString(series.code()))
        .register(registry);
  }

  void decision(Decision.Outcome outcome) {
    requireNonNull(decisions.get(outcome)).increment();
  }

  void cachedAnswer() {
    cachedAnswers.increment();
  }

  void heldEvaluation() {
    heldEvaluations.increment();
  }
}
