package dev.kubeskim.ops;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.FieldWeights;
import dev.kubeskim.cache.Snapshot;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.json.Json;
import io.quarkus.vertx.http.ManagementInterface;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Map;

/**
 * The status page and its data: states, counts and field paths, never an object's values. They are
 * Vert.x routes, because Quarkus REST cannot serve on the management port.
 */
@Singleton
final class StatusPage {
  void register(@Observes ManagementInterface port, Catalog catalog) throws IOException {
    byte[] page;
    try (InputStream html = requireNonNull(StatusPage.class.getResourceAsStream("status.html"))) {
      page = html.readAllBytes();
    }
    Router management = port.router();
    management.get("/").handler(request -> request.redirect("q/status"));
    management.get("/q/status").handler(get -> send(get, "text/html; charset=utf-8", page));
    management
        .get("/q/status.json")
        .blockingHandler(get -> send(get, "application/json", data(catalog)));
  }

  private static void send(RoutingContext request, String type, byte[] body) {
    request
        .response()
        .putHeader(HttpHeaders.CONTENT_TYPE, type)
        .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
        .putHeader("X-Content-Type-Options", "nosniff")
        .putHeader(
            "Content-Security-Policy",
            "default-src 'none'; connect-src 'self'; img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'")
        .end(Buffer.buffer(body));
  }

  private byte[] data(Catalog catalog) {
    return Json.encode(
        Map.of("resources", catalog.resources().stream().map(this::describe).toList()));
  }

  private Map<String, Object> describe(CachedResource resource) {
    SyncStatus status = resource.status();
    Duration staleness = status.staleness();
    CachedResource.Failure failure = resource.lastFailure();
    FieldWeights weights = resource.fieldWeights();
    return Json.object(
        "name", resource.spec().name(),
        "resource", resource.spec().resource().toString(),
        "optional", resource.spec().optional(),
        "state", status.state().toString(),
        "reason", status.reason(),
        "lastError",
            failure == null
                ? null
                : Json.object("time", failure.time().toString(), "message", failure.reason()),
        "stalenessSeconds", staleness == null ? null : staleness.toSeconds(),
        "objects", resource.sum(Snapshot::size),
        "watchers", resource.counters().watchers.sum(),
        "heldRequests", resource.counters().heldRequests.sum(),
        "receivedBytes", resource.sum(Snapshot::receivedBytes),
        "heldBytes", resource.sum(Snapshot::bytes),
        "maxBytes", resource.maxBytes(),
        "sampledObjects", weights.sampled(),
        "fields",
            weights.fields().stream()
                .map(field -> Json.object("path", field.path(), "bytes", field.bytes()))
                .toList(),
        "unmatchedPaths",
            resource.unmatchedPaths().stream()
                .map(path -> Json.object("setting", path.setting(), "path", path.path().toString()))
                .toList());
  }
}
