package dev.kubeskim.encode;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CacheShape;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.Json;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.InterimVersion;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.request.OutputFormat;
import dev.kubeskim.request.Query;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns objects and changes into the events that one watcher should see. */
public final class WatchEncoder {
  private final Query query;
  private final ResourceType resource;
  private final Encoder encoder;
  private final boolean skipsUnchanged;
  private final boolean chained;
  private boolean columnsSent;
  private boolean interim;

  /** {@code chained} is true if the watcher is another kube-skim. */
  public WatchEncoder(Query query, CacheShape shape, ResourceType resource, boolean chained) {
    this.chained = chained;
    this.query = query;
    this.resource = resource;
    this.encoder = Encoder.of(query, shape, resource);
    this.skipsUnchanged = shape.spec().skipUnchanged() || !query.columns().isEmpty();
  }

  public Encoder encoder() {
    return encoder;
  }

  /**
   * Whether the events within a difference have an {@link InterimVersion}. A watcher that skips
   * unchanged events cannot resume from there, and another kube-skim applies them together.
   */
  public boolean marksDifferences() {
    return skipsUnchanged || chained;
  }

  /** Whether each event's object is to have an {@link InterimVersion} from now on. */
  public void interim(boolean isInterim) {
    interim = isInterim;
  }

  public boolean isInterim() {
    return interim;
  }

  public WatchEvent added(StoredObject object) {
    return event(EventType.ADDED, object.json());
  }

  /** The event that this watcher is due for a write, if any. */
  public @Nullable WatchEvent of(Change change) {
    EventType type = typeOf(change);
    if (type == EventType.DELETED) {
      return stamped(type, requireNonNull(change.previous()), Long.toString(change.version()));
    }
    return type == null ? null : event(type, requireNonNull(change.next()).json());
  }

  /** What a change is to this watcher, if anything. */
  public @Nullable EventType typeOf(Change change) {
    StoredObject before = query.filter().matches(change.previous()) ? change.previous() : null;
    StoredObject after = query.filter().matches(change.next()) ? change.next() : null;
    if (after == null) {
      return before == null ? null : EventType.DELETED;
    }
    if (before == null) {
      return EventType.ADDED;
    }
    boolean unchanged =
        skipsUnchanged
            && (change.versionOnly()
                || (!query.columns().isEmpty()
                    && ObjectMeta.equalApartFromVersion(
                        encoder.item(before.json()), encoder.item(after.json()))));
    return unchanged ? null : EventType.MODIFIED;
  }

  /** Whether a change is a {@code DELETED} to this watcher. It is cheaper than {@link #typeOf}. */
  public boolean loses(Change change) {
    return query.filter().matches(change.previous()) && !query.filter().matches(change.next());
  }

  /** An event whose object has this version in place of its own. */
  public WatchEvent stamped(EventType type, StoredObject object, String version) {
    return event(type, ObjectMeta.stamped(object.json(), version));
  }

  public WatchEvent bookmark(long version, boolean endsInitialEvents) {
    if (encoder instanceof TableEncoder table) {
      return new WatchEvent(EventType.BOOKMARK, table.event(version, Encoder.NOTHING, false));
    }
    Map<String, Object> metadata = Json.object("resourceVersion", Long.toString(version));
    if (endsInitialEvents) {
      metadata.put("annotations", Map.of("k8s.io/initial-events-end", "true"));
    }
    String kind = resource.kind();
    byte[] object =
        Json.encode(
            Json.object("apiVersion", resource.apiVersion(), "kind", kind, "metadata", metadata));
    boolean metadataOnly = query.format() == OutputFormat.METADATA;
    return new WatchEvent(
        EventType.BOOKMARK, metadataOnly ? ObjectEncoder.metadataOf(object) : object);
  }

  public WatchEvent event(EventType type, byte[] json) {
    byte[] object = interim ? withInterimVersion(json) : json;
    byte[] item = encoder.item(object);
    if (encoder instanceof TableEncoder table) {
      String version = ObjectMeta.version(object).text();
      // As on the apiserver, only the first table of a stream defines the columns.
      item = table.event(Long.parseLong(version), item, !columnsSent);
      item = InterimVersion.is(version) ? ObjectMeta.stamped(item, version) : item;
      columnsSent = true;
    }
    return new WatchEvent(type, item);
  }

  private static byte[] withInterimVersion(byte[] object) {
    long version = Long.parseLong(ObjectMeta.version(object).text());
    return ObjectMeta.stamped(object, InterimVersion.of(version));
  }
}
