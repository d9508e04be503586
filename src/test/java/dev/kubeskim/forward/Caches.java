package dev.kubeskim.forward;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.cache.Widgets;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.Variables;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.request.ApiRequest;
import dev.kubeskim.request.RequestParser;
import dev.kubeskim.testbed.Json;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Path;
import java.util.List;

/**
 * Caches made from settings, whose stores a test writes to, and the requests that it asks about.
 */
final class Caches {
  static final String WIDGETS = "/apis/example.com/v1/namespaces/a/widgets";

  final Catalog catalog = new Catalog();
  final Settings settings;
  final CachedResource resource;
  private long version = 10;

  /** The lines are as for {@link Variables#ofEntries}, and the one entry is {@code w}. */
  Caches(Path folder, String lines) {
    String named =
        lines.contains("w.resource=") ? lines : "w.resource=widgets.example.com;" + lines;
    settings = Variables.ofEntries(folder, named);
    resource = new CachedResource(settings.resources().get(0), () -> 0);
    catalog.replace(List.of(resource), List.of(), Membership.NONE);
  }

  /** Has discovery answer, with a type that has a column, and each store list nothing. */
  @CanIgnoreReturnValue
  Caches synced() {
    return synced(null);
  }

  @CanIgnoreReturnValue
  Caches synced(UpstreamShape upstream) {
    ResourceType type = Widgets.type(ResourceType.PrinterColumn.AGE);
    catalog.assign(resource, type);
    resource.stores().forEach(store -> new Relist(store).commit(type, version, false, upstream));
    return this;
  }

  /** The type is known, and there is no content. */
  Caches dropped() {
    synced().resource.stores().forEach(store -> store.drop(SyncState.SYNCING, "listing"));
    return this;
  }

  /** An object in the namespace {@code a}, at the next version, which no store has yet. */
  ObjectNode written(String name, String body) {
    ObjectNode object = ((ObjectNode) Json.json(body)).put("kind", "Widget");
    object
        .withObjectProperty("metadata")
        .put("namespace", "a")
        .put("name", name)
        .put("uid", "uid-" + name)
        .put("resourceVersion", Long.toString(++version));
    return object;
  }

  void arrives(JsonNode object) {
    byte[] json = object.toString().getBytes(UTF_8);
    resource
        .storeOf("a")
        .put(
            resource.transform().apply(resource.type(), json),
            Long.parseLong(Json.version(object)));
  }

  void leaves(String name) {
    resource.storeOf("a").delete(new ObjectKey("a", name), ++version);
  }

  /** From a line such as {@code GET /api?a=b}, in which {@code ~} stands for {@link #WIDGETS}. */
  static ApiRequest request(String line, String accept) {
    String[] parts = (line.replace("~", WIDGETS) + "?").split("[ ?]", -1);
    return RequestParser.parse(HttpMethod.valueOf(parts[0]), parts[1], parts[2], accept);
  }
}
