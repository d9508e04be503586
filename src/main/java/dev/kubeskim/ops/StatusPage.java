package dev.kubeskim.ops;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.ObjectPool;
import dev.kubeskim.json.Json;
import io.quarkus.vertx.http.ManagementInterface;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The status page and its data. They are Vert.x routes, because Quarkus REST cannot serve on the
 * management port.
 */
@Singleton
record StatusPage(
    Catalog catalog, ScopeReport scope, FleetReport fleet, ForwardReport forward, ObjectPool pool) {
  void register(@Observes ManagementInterface port) throws IOException {
    byte[] page;
    try (InputStream html = requireNonNull(StatusPage.class.getResourceAsStream("status.html"))) {
      page = html.readAllBytes();
    }
    Router management = port.router();
    management.get("/").handler(request -> request.redirect("q/status"));
    management.get("/q/status").handler(get -> send(get, "text/html; charset=utf-8", page));
    management
        .get("/q/status.json")
        .blockingHandler(get -> send(get, "application/json", data(get.queryParams())));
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

  /** Every resource in full, unless the query has {@code name=NAME} or {@code brief=true}. */
  private byte[] data(MultiMap query) {
    List<String> names = query.getAll("name");
    boolean brief = Boolean.parseBoolean(query.get("brief"));
    List<Map<String, Object>> resources =
        catalog.resources().stream()
            .filter(resource -> names.isEmpty() || names.contains(resource.spec().name()))
            .map(resource -> new ResourceReport(resource, catalog))
            .map(report -> brief ? report.brief() : report.full())
            .toList();
    return Json.encode(
        Json.object(
            "resources", resources,
            "pool", Json.object("bytes", pool.used(), "maxBytes", pool.size()),
            "notices", Stream.of(scope.notices(), fleet.notices()).flatMap(List::stream).toList(),
            "reload", scope.reload(),
            "forward", forward.json()));
  }
}
