package dev.kubeskim.cache;

import static dev.kubeskim.testbed.Json.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import java.time.Duration;
import java.util.Collection;
import java.util.List;

/** A store that a test writes to as a reflector would. */
public final class Widgets {
  public static final ResourceType TYPE = type();

  private final Store store;
  private long version;

  public Widgets(Retention retention, String indexes) {
    ResourceSpec spec = spec(retention, FieldPath.parseList(indexes), "", false, 64 << 20);
    store = new CachedResource(spec, Ticker.systemTicker()).stores().get(0);
  }

  /** The settings of a cache of whole objects. */
  public static ResourceSpec spec(String labelSelector, boolean skipUnchanged, long maxBytes) {
    Retention all = new Retention(List.of(), List.of(), false);
    return spec(all, List.of(), labelSelector, skipUnchanged, maxBytes);
  }

  public static ResourceSpec spec(Retention retention) {
    return spec(retention, List.of(), "", false, 64 << 20);
  }

  private static ResourceSpec spec(
      Retention retention,
      List<FieldPath> indexes,
      String selector,
      boolean skipUnchanged,
      long maxBytes) {
    return new ResourceSpec(
        "widgets",
        "widgets",
        ResourceName.parse("widgets.example.com"),
        List.of(),
        false,
        "",
        selector,
        "",
        retention,
        indexes,
        skipUnchanged,
        false,
        null,
        maxBytes,
        Duration.ofSeconds(30));
  }

  public static ResourceType type(ResourceType.PrinterColumn... columns) {
    return new ResourceType(
        "example.com",
        "v1",
        "widgets",
        "widget",
        "Widget",
        "WidgetList",
        true,
        List.of(),
        List.of(),
        List.of(columns));
  }

  public Store store() {
    return store;
  }

  /** The stored form of a body, with its identity added. */
  public StoredObject transform(ObjectKey key, Object body) {
    ObjectNode object = (ObjectNode) json(body);
    object
        .withObjectProperty("metadata")
        .put("namespace", key.namespace())
        .put("name", key.name())
        .put("resourceVersion", Long.toString(++version));
    return store.resource().transform().apply(TYPE, object.toString().getBytes(UTF_8));
  }

  public void list(Collection<StoredObject> objects) {
    Relist relist = new Relist(store);
    for (StoredObject object : objects) {
      relist.add(object);
    }
    relist.commit(TYPE, version, false, null);
  }

  public void put(StoredObject object) {
    store.put(object, version);
  }

  public void delete(ObjectKey key) {
    store.delete(key, ++version);
  }
}
