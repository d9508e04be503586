package dev.kubeskim.api;

import dev.kubeskim.api.WatchEvent.EventType;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.Metadata;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.ResourceType;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.Json;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes one watch stream's events of objects and changes. */
final class WatchEvents {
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

  WatchEvent added(StoredObject object) {
    return event(EventType.ADDED, object.json());
  }

  /** The event that this watcher is due for a change, if any. */
  @Nullable WatchEvent of(Change change) {
    StoredObject before = question.filter().matches(change.previous()) ? change.previous() : null;
    StoredObject after = question.filter().matches(change.next()) ? change.next() : null;
    if (after == null) {
      return before == null
          ? null
          : event(EventType.DELETED, Metadata.stamped(before.json(), change.version()));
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
    return unchanged ? null : event(EventType.MODIFIED, after.json());
  }

  WatchEvent bookmark(long version, boolean endsInitialEvents) {
    if (shape instanceof TableShape table) {
      return new WatchEvent(EventType.BOOKMARK, table.event(version, Shape.NOTHING, false));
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
    return new WatchEvent(
        EventType.BOOKMARK, metadataOnly ? ObjectShape.metadataOf(object) : object);
  }

  private WatchEvent event(EventType type, byte[] object) {
    byte[] item = shape.item(object);
    if (shape instanceof TableShape table) {
      // As on the apiserver, only the first table of a stream defines the columns.
      item = table.event(Long.parseLong(Metadata.version(object).text()), item, !columnsSent);
      columnsSent = true;
    }
    return new WatchEvent(type, item);
  }
}
