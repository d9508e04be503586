package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.kubeskim.json.Json;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.StatusException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** A watch event's line of JSON, in pieces: watchers of whole objects share the stored bytes. */
public record WatchEvent(List<byte[]> pieces) {
  private static final byte[] TAIL = {'}', '\n'};
  private static final Map<EventType, byte[]> HEADS = new EnumMap<>(EventType.class);

  static {
    for (EventType type : EventType.values()) {
      HEADS.put(type, ("{\"type\":\"" + type + "\",\"object\":").getBytes(UTF_8));
    }
  }

  WatchEvent(EventType type, byte[] object) {
    this(List.of(requireNonNull(HEADS.get(type)), object, TAIL));
  }

  public static WatchEvent error(StatusException status) {
    return new WatchEvent(EventType.ERROR, status.toJson());
  }

  public int length() {
    return Json.length(pieces);
  }
}
