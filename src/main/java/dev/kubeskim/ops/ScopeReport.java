package dev.kubeskim.ops;

import dev.kubeskim.cache.Catalog;
import dev.kubeskim.config.Reloader;
import dev.kubeskim.json.Json;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Says where what is served differs from what the settings files and their wildcards ask for. */
@Singleton
record ScopeReport(Catalog catalog, Reloader reloader) {
  private static final int MOST_REBUILDS = 10;

  void export(@Observes StartupEvent event, MeterRegistry registry) {
    FunctionCounter.builder("skim.reloads", reloader, each -> each.status().applied())
        .description("Changes of the settings files that were taken up")
        .register(registry);
    gauge(
        registry,
        "skim.reload.refused",
        "1 while the settings files are refused, and the old settings stay in force",
        () -> reloader.status().refusal().isEmpty() ? 0 : 1);
    gauge(
        registry,
        "skim.reload.restart.keys",
        "Changed settings that need a restart",
        () -> reloader.status().restartKeys().size());
    gauge(
        registry,
        "skim.rebuilds",
        "Resources whose new cache has not synced, so that the old one is served",
        () -> catalog.edition().rebuilds().size());
    gauge(
        registry,
        "skim.wildcard.past.limit",
        "Resources for which skim.limits.resources has no room",
        () -> catalog.edition().membership().pastLimit().size());
    gauge(
        registry,
        "skim.wildcard.unmatched",
        "Wildcards and exclusions that match nothing in the cluster",
        () -> catalog.edition().membership().unmatched().size());
    gauge(
        registry,
        "skim.wildcard.discovery.failing",
        "1 while the wildcards get no complete answer from discovery",
        () -> catalog.edition().membership().isAnyInDoubt() ? 1 : 0);
  }

  private static void gauge(MeterRegistry into, String name, String help, Supplier<Number> value) {
    Gauge.builder(name, value).description(help).register(into);
  }

  Map<String, Object> reload() {
    Reloader.Status status = reloader.status();
    return Json.object(
        "applied", status.applied(),
        "refusal", status.refusal().isEmpty() ? null : status.refusal(),
        "restartKeys", status.restartKeys());
  }

  /** One line for each thing that an operator should know. */
  List<String> notices() {
    Reloader.Status status = reloader.status();
    Catalog.Edition now = catalog.edition();
    List<String> lines = new ArrayList<>();
    if (!status.refusal().isEmpty()) {
      lines.add("the old settings stay in force: " + status.refusal());
    }
    if (!status.restartKeys().isEmpty()) {
      lines.add("a restart is needed for " + String.join(", ", status.restartKeys()));
    }
    lines.addAll(now.membership().troubles());
    now.rebuilds().stream()
        .limit(MOST_REBUILDS)
        .map(Catalog.Rebuild::successor)
        .map(
            next ->
                next.spec().name() + ": the old cache is served; the new one is " + next.status())
        .forEach(lines::add);
    if (now.rebuilds().size() > MOST_REBUILDS) {
      lines.add((now.rebuilds().size() - MOST_REBUILDS) + " more resources are being rebuilt");
    }
    return lines;
  }
}
