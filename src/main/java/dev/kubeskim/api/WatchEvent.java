package dev.kubeskim.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Json;
import java.util.List;

/** One event of a watch stream. Watchers of whole objects share the stored bytes, uncopied. */
final class WatchEvent {
  private static final byte[] TAIL = {'}', '\n'};

  /** The kinds of event. */
  enum EventType {
    ADDED,
    MODIFIED,
    DELETED,
    BOOKMARK,
    ERROR;

    @SuppressWarnings("ImmutableEnumChecker") // It is never changed.
    private final byte[] head = ("{\"type\":\"" + name() + "\",\"object\":").getBytes(UTF_8);
  }

  private final EventType type;
  private final byte[] object;

  WatchEvent(EventType type, byte[] object) {
    this.type = type;
    this.object = object;
  }

  static WatchEvent error(StatusException status) {
    return new WatchEvent(EventType.ERROR, status.toJson());
  }

  int length() {
    return type.head.length + object.length + TAIL.length;
  }

  /** Adds the pieces of the event's line of JSON. */
  void addTo(List<byte[]> pieces) {
    pieces.add(type.head);
    pieces.add(object);
    pieces.add(TAIL);
  }

  /** The event's line of JSON. */
  String text() {
    return new String(Json.concat(type.head, object, TAIL), UTF_8);
  }
}
