package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Json;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.StatusException;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** One event of a watch stream. Watchers of whole objects share the stored bytes, uncopied. */
public final class WatchEvent {
  private static final byte[] TAIL = {'}', '\n'};
  private static final List<byte[]> HEADS =
      Stream.of(EventType.values())
          .map(type -> ("{\"type\":\"" + type + "\",\"object\":").getBytes(UTF_8))
          .toList();

  private final byte[] head;
  private final byte[] object;

  @SuppressWarnings("EnumOrdinal") // HEADS is in the enum's own order.
  WatchEvent(EventType type, byte[] object) {
    this.head = HEADS.get(type.ordinal());
    this.object = object;
  }

  public static WatchEvent error(StatusException status) {
    return new WatchEvent(EventType.ERROR, status.toJson());
  }

  public int length() {
    return head.length + object.length + TAIL.length;
  }

  /** Adds the pieces of the event's line of JSON. */
  public void addTo(List<byte[]> pieces) {
    Collections.addAll(pieces, head, object, TAIL);
  }

  /** The event's line of JSON. */
  public String text() {
    return new String(Json.concat(head, object, TAIL), UTF_8);
  }
}
