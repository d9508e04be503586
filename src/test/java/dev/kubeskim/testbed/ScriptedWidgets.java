package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntFunction;

/**
 * Widgets that a {@link ScriptedUpstream} lists in pages and reports to watches. A test that needs
 * megabytes or thousands of writes, and no oracle, gets them here for a fraction of an apiserver's
 * CPU. There are no selectors, and no list may overlap a write. A body is anything that {@link
 * Json#json} takes.
 */
public final class ScriptedWidgets implements AutoCloseable {
  /** An apiserver sorts the keys of a custom resource. */
  private static final ObjectWriter SORTED =
      Json.MAPPER.writer().with(JsonNodeFeature.WRITE_PROPERTIES_SORTED);

  private final ScriptedUpstream upstream = ScriptedUpstream.start();
  private final NavigableMap<String, String> objects = new TreeMap<>();

  /** The events that no watch has sent yet, by version. */
  private final NavigableMap<Long, String> events = new TreeMap<>();

  private long version = 1;
  private long compactedBelow;
  private Exchange watcher;

  public ScriptedWidgets() {
    upstream.onList(exchange -> page(exchange).play(exchange));
    upstream.onProbe(exchange -> probe(exchange).play(exchange));
    upstream.onWatch(this::watch);
  }

  public ScriptedUpstream upstream() {
    return upstream;
  }

  public String path() {
    return ScriptedUpstream.PATH;
  }

  public String path(String namespace) {
    return "/apis/%s/namespaces/%s/widgets".formatted(ScriptedUpstream.API_VERSION, namespace);
  }

  /** The version of the last write. */
  public synchronized String version() {
    return Long.toString(version);
  }

  /** Creates or replaces an object, and returns its version. */
  public synchronized String put(String namespace, String name, Object body) {
    String object = stamped(namespace, name, body);
    announce(objects.put(namespace + "/" + name, object) == null ? "ADDED" : "MODIFIED", object);
    return version();
  }

  /** Creates or replaces {@code object-00000} and so on. */
  public void putMany(String namespace, int count, IntFunction<Object> body) {
    for (int i = 0; i < count; i++) {
      put(namespace, "object-%05d".formatted(i), body.apply(i));
    }
  }

  public synchronized void delete(String namespace, String name) {
    String last = objects.remove(namespace + "/" + name);
    announce("DELETED", stamped(namespace, name, Json.parse(last)));
  }

  public synchronized void deleteAll(String namespace) {
    String prefix = namespace + "/";
    objects.keySet().stream()
        .filter(key -> key.startsWith(prefix))
        .toList()
        .forEach(key -> delete(namespace, key.substring(prefix.length())));
  }

  /** Ends the open watch with a 410, and makes writes that only a new list will show. */
  public void whileDisconnected(Runnable writes) {
    Eventually.await().until(() -> disconnect(writes));
  }

  @Override
  public void close() {
    upstream.close();
  }

  private synchronized boolean disconnect(Runnable writes) {
    if (watcher == null) {
      return false;
    }
    watcher = null;
    writes.run();
    events.clear();
    compactedBelow = version;
    notifyAll();
    return true;
  }

  private String stamped(String namespace, String name, Object body) {
    ObjectNode object = (ObjectNode) Json.json(body);
    object
        .put("apiVersion", ScriptedUpstream.API_VERSION)
        .put("kind", "Widget")
        .withObjectProperty("metadata")
        .put("name", name)
        .put("namespace", namespace)
        .put("resourceVersion", Long.toString(++version))
        .putIfAbsent("uid", object.textNode("uid-" + namespace + "-" + name));
    return Unchecked.get(() -> SORTED.writeValueAsString(object));
  }

  private void announce(String type, String object) {
    events.put(version, "{\"type\":\"" + type + "\",\"object\":" + object + "}\n");
    notifyAll();
  }

  /** The continue token is the key that the page begins with. */
  private synchronized Script page(Exchange request) {
    String from = request.query("continue");
    int limit = Integer.parseInt(Objects.toString(request.query("limit"), "-1"));
    List<String> items = new ArrayList<>();
    String next = "";
    for (Map.Entry<String, String> entry : objects.tailMap(from == null ? "" : from).entrySet()) {
      if (items.size() == limit) {
        next = entry.getKey();
        break;
      }
      items.add(entry.getValue());
    }
    return Script.page(version, next, items.toArray(String[]::new));
  }

  /** It has no past versions, and no selector but that for one object. */
  private synchronized Script probe(Exchange request) {
    if (request.query("resourceVersion") != null) {
      return Script.status(410, "Expired");
    }
    String selector = request.query("fieldSelector");
    if (selector == null) {
      return page(request);
    }
    String namespace = request.path().split("/", -1)[5];
    String object = objects.get(namespace + "/" + selector.replace("metadata.name=", ""));
    return object == null ? Script.list(version) : Script.list(version, object);
  }

  private void watch(Exchange exchange) throws IOException, InterruptedException {
    Instant end = exchange.received().plusSeconds(Long.parseLong(exchange.query("timeoutSeconds")));
    synchronized (this) {
      long from = Long.parseLong(exchange.query("resourceVersion"));
      if (from < compactedBelow) {
        Script.errorEvent(410, "Expired").play(exchange);
        return;
      }
      watcher = exchange;
      events.headMap(from, true).clear();
    }
    for (String event = ""; event != null; event = nextEvent(exchange, end)) {
      exchange.write(event.getBytes(UTF_8));
    }
  }

  /** Waits for an event, and gives null once the watch has had its time. */
  private synchronized String nextEvent(Exchange exchange, Instant end)
      throws IOException, InterruptedException {
    while (exchange.equals(watcher)) {
      long millis = Duration.between(Instant.now(), end).toMillis();
      if (millis < 0) {
        watcher = null;
        return null;
      }
      if (!events.isEmpty()) {
        return events.pollFirstEntry().getValue();
      }
      wait(millis + 1);
    }
    Script.errorEvent(410, "Expired").play(exchange);
    return null;
  }
}
