package dev.kubeskim.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.Metadata;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.ResourceType;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.Json;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Encodes one watch stream's events, each as a line of JSON. */
final class WatchEvents {
  /** The kinds of event. */
  enum Type {
    ADDED,
    MODIFIED,
    DELETED,
    BOOKMARK,
    ERROR
  }

  private static final Map<Type, byte[]> HEADS = new EnumMap<>(Type.class);
  private static final byte[] TAIL = {'}', '\n'};

  static {
    for (Type type : Type.values()) {
      HEADS.put(type, ("{\"type\":\"" + type + "\",\"object\":").getBytes(UTF_8));
    }
  }

  private final Question question;
  private final ResourceType resource;
  private final Shape shape;
  private final boolean skipsUnchanged;
  private boolean columnsSent;

  WatchEvents(Question question, ResourceSpec spec, ResourceType resource) {
    this.question = question;
    this.resource = resource;
    this.shape = Shape.of(question, spec, resource);
    this.skipsUnchanged = spec.skipUnchanged() || !question.columns().isEmpty();
  }

  Shape shape() {
    return shape;
  }

  byte[] added(StoredObject object) {
    return event(Type.ADDED, object.json());
  }

  /** The event that this watcher is due for a change, if any. */
  byte @Nullable [] of(Change change) {
    StoredObject before = question.filter().matches(change.previous()) ? change.previous() : null;
    StoredObject after = question.filter().matches(change.next()) ? change.next() : null;
    if (after == null) {
      return before == null
          ? null
          : event(Type.DELETED, Metadata.stamped(before.json(), change.version()));
    }
    if (before == null) {
      return added(after);
    }
    boolean unchanged =
        skipsUnchanged
            && (change.versionOnly()
                || (!question.columns().isEmpty()
                    && Metadata.equalApartFromVersion(
                        shape.item(before.json()), shape.item(after.json()))));
    return unchanged ? null : event(Type.MODIFIED, after.json());
  }

  byte[] bookmark(long version, boolean endsInitialEvents) {
    if (shape instanceof TableShape table) {
      return line(Type.BOOKMARK, table.event(version, Shape.NOTHING, false));
    }
    Map<String, Object> metadata =
        Json.object(
            "resourceVersion",
            Long.toString(version),
            "annotations",
            endsInitialEvents ? Map.of("k8s.io/initial-events-end", "true") : null);
    byte[] object =
        Json.encode(
            Json.object(
                "apiVersion",
                resource.apiVersion(),
                "kind",
                resource.kind(),
                "metadata",
                metadata));
    boolean metadataOnly = question.representation() == Representation.METADATA;
    return line(Type.BOOKMARK, metadataOnly ? ObjectShape.metadataOf(object) : object);
  }

  static byte[] error(StatusException status) {
    return line(Type.ERROR, status.toJson());
  }

  private byte[] event(Type type, byte[] object) {
    byte[] item = shape.item(object);
    if (shape instanceof TableShape table) {
      // As on the apiserver, only the first table of a stream defines the columns.
      item = table.event(Long.parseLong(Metadata.version(object).text()), item, !columnsSent);
      columnsSent = true;
    }
    return line(type, item);
  }

  private static byte[] line(Type type, byte[] object) {
    return Json.concat(requireNonNull(HEADS.get(type)), object, TAIL);
  }
}
