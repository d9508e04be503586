package dev.kubeskim.api;

import static dev.kubeskim.testbed.Json.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Contact;
import dev.kubeskim.cache.Coverage;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.ResourceType.PrinterColumn;
import dev.kubeskim.testbed.Eventually;
import java.time.Duration;
import java.util.List;

/**
 * Writes to one cache as its reflectors would. A write is visible when it returns. A key is {@code
 * namespace/name}, or a name alone in {@code default}.
 */
public final class Feed {
  private final Catalog catalog;
  private final CachedResource resource;
  private ResourceType type;
  private long version = 100;

  Feed(Catalog catalog, CachedResource resource) {
    this.catalog = catalog;
    this.resource = resource;
    this.type = type(resource.spec().resource(), List.of());
  }

  /** The cache's only store. */
  public Store store() {
    return store("default");
  }

  Store store(String namespace) {
    return resource.stores().stream()
        .filter(store -> store.namespace() == null || store.namespace().equals(namespace))
        .findFirst()
        .orElseThrow();
  }

  /** The path of the list across namespaces. */
  public String path() {
    return root() + "/" + type.plural();
  }

  String path(String namespace) {
    return root() + "/namespaces/" + namespace + "/" + type.plural();
  }

  String object(String key) {
    ObjectKey parsed = key(key);
    return (type.namespaced() ? path(parsed.namespace()) : path()) + "/" + parsed.name();
  }

  public long version() {
    return version;
  }

  @CanIgnoreReturnValue
  Feed discover(PrinterColumn... columns) {
    type = type(resource.spec().resource(), List.of(columns));
    catalog.assign(resource, type);
    return this;
  }

  /** Finishes discovery, and a list that finds nothing. */
  @CanIgnoreReturnValue
  public Feed sync(PrinterColumn... columns) {
    discover(columns);
    version++;
    resource.stores().forEach(store -> commit(new Relist(store), store));
    return this;
  }

  /** Finishes the list of one of several namespaces, which finds nothing. */
  void sync(String namespace) {
    version++;
    commit(new Relist(store(namespace)), store(namespace));
  }

  /** Takes an empty snapshot from disk, and finds the apiserver out of reach. */
  public void loadInOutage() {
    discover();
    store().load(type, new Relist(store()).toSnapshot(), Coverage.ALL, version, null, 0, null);
    store().sync().contact(Contact.OUT_OF_REACH);
  }

  /** Finishes a list that finds just the objects that are held under these keys. */
  void relist(String... keys) {
    Relist relist = new Relist(store());
    for (String key : keys) {
      relist.add(store().view().snapshot().get(key(key).namespace(), key(key).name()));
    }
    version++;
    commit(relist, store());
  }

  /** Finishes a list that finds just these objects, one version after the latest write. */
  void relist(StoredObject... objects) {
    Relist relist = new Relist(store());
    List.of(objects).forEach(relist::add);
    version++;
    commit(relist, store());
  }

  /** Finishes a list that finds nothing, at a version that etcd has gone back to. */
  public void restore(long earlier) {
    version = earlier;
    commit(new Relist(store()), store());
  }

  private void commit(Relist relist, Store store) {
    relist.commit(type, version, false, null);
    store.sync().confirm(Duration.ZERO);
  }

  /** Adds or replaces an object, and gives its version. The body is what {@code json} takes. */
  @CanIgnoreReturnValue
  public long put(String key, Object body) {
    StoredObject stored = unseen(key, body);
    store(stored.namespace()).put(stored, version);
    return version;
  }

  /** An object as it is after a write that the cache does not hear of. */
  @CanIgnoreReturnValue
  StoredObject unseen(String key, Object body) {
    ObjectKey parsed = key(key);
    ObjectNode object = (ObjectNode) json(body);
    ObjectNode metadata =
        object
            .withObjectProperty("metadata")
            .put("name", parsed.name())
            .put("uid", object.path("metadata").path("uid").asText("uid-" + parsed.name()))
            .put("creationTimestamp", "2020-01-01T00:00:00Z")
            .put("resourceVersion", Long.toString(++version));
    if (type.namespaced()) {
      metadata.put("namespace", parsed.namespace());
    }
    return resource.transform().apply(type, object.toString().getBytes(UTF_8));
  }

  void delete(String key) {
    store(key(key).namespace()).delete(key(key), ++version);
  }

  /** Returns once the service is holding a long poll, or a read that waits for a version. */
  public void awaitHeldRequest() {
    Eventually.await()
        .pollInterval(Duration.ofMillis(5))
        .until(() -> resource.counters().heldRequests.sum() > 0);
  }

  private String root() {
    return (type.group().isEmpty() ? "/api/" : "/apis/") + type.apiVersion();
  }

  private ObjectKey key(String key) {
    int slash = key.indexOf('/');
    String namespace = slash >= 0 ? key.substring(0, slash) : type.namespaced() ? "default" : "";
    return new ObjectKey(namespace, key.substring(slash + 1));
  }

  private static ResourceType type(ResourceName name, List<PrinterColumn> columns) {
    String singular = name.name().substring(0, name.name().length() - 1);
    String kind = Character.toUpperCase(singular.charAt(0)) + singular.substring(1);
    boolean hasVersion = name.qualifier().matches("v\\d\\..+");
    return new ResourceType(
        name.qualifier().substring(hasVersion ? 3 : 0),
        hasVersion ? name.qualifier().substring(0, 2) : "v1",
        name.name(),
        singular,
        kind,
        kind + "List",
        !kind.equals("Node"),
        List.of(),
        List.of(),
        columns);
  }
}
