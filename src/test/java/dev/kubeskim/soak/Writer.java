package dev.kubeskim.soak;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;

/** Creates, changes and deletes objects at random. No object ever has the same spec twice. */
final class Writer {
  static final List<String> NAMESPACES = List.of("soak", "soak-a", "soak-b");
  static final List<String> COLOURS = List.of("red", "green", "blue", "grün");
  static final int TEAMS = 10;

  /** In each namespace. With about four in five present, a list takes two pages. */
  private static final int NAMES = 250;

  /** The first few names take half of the writes, so that a held request has something to see. */
  static final int HOT_NAMES = 8;

  private final Crd widgets;
  private final Random random;
  private final NavigableMap<Instant, Long> acknowledged = new ConcurrentSkipListMap<>();
  private long serial;
  private long lastVersion;

  /** Creates the first objects. */
  Writer(ControlPlane cluster, Crd widgets, Random random) {
    this.widgets = widgets;
    this.random = random;
    for (String namespace : NAMESPACES) {
      List<JsonNode> bodies = Stream.generate(this::body).limit(NAMES * 4 / 5).toList();
      widgets.createMany(cluster.namespace(namespace), bodies.size(), bodies::get);
    }
  }

  static String name(int index) {
    return "object-%05d".formatted(index);
  }

  /** One write, which a fault may well defeat. */
  void write() {
    String namespace = NAMESPACES.get(random.nextInt(NAMESPACES.size()));
    String name = name(random.nextInt(random.nextBoolean() ? HOT_NAMES : NAMES));
    String path = widgets.path(namespace, name);
    boolean deleting = random.nextInt(5) == 0;
    ObjectNode body = (ObjectNode) body();
    body.put("apiVersion", widgets.apiVersion()).put("kind", widgets.kind());
    body.withObjectProperty("metadata").put("name", name);
    try {
      Http apiserver = widgets.apiserver();
      Reply reply = deleting ? apiserver.delete(path) : apiserver.patch(path, body);
      if (!deleting && reply.status() == 404) {
        reply = apiserver.post(widgets.path(namespace), body);
      }
      if (!deleting && reply.status() < 300) {
        lastVersion = Long.parseLong(reply.version());
        acknowledged.put(Instant.now(), lastVersion);
      } else if (reply.status() < 300) {
        // The answer to a delete has no version. It is at least the next one.
        acknowledged.put(Instant.now(), ++lastVersion);
      }
    } catch (UncheckedIOException e) {
      // The apiserver is down.
    }
  }

  /** The version of the last write that was acknowledged before a time, or 0. */
  long versionAt(Instant time) {
    Map.Entry<Instant, Long> write = acknowledged.lowerEntry(time);
    return write == null ? 0 : write.getValue();
  }

  /** The version of the first write that is acknowledged after a time. */
  long awaitWriteAfter(Instant time) {
    return Eventually.await()
        .until(() -> acknowledged.higherEntry(time), Objects::nonNull)
        .getValue();
  }

  private JsonNode body() {
    return Json.json(
        Map.of(
            "metadata", Map.of("labels", Map.of("team", "t" + random.nextInt(TEAMS))),
            "spec",
                Map.of(
                    "serial", ++serial,
                    "colour", COLOURS.get(random.nextInt(COLOURS.size())),
                    "size", random.nextInt(100)),
            "status", Map.of("log", "x".repeat(random.nextInt(2000)))));
  }
}
