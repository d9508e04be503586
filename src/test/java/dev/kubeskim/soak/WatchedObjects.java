package dev.kubeskim.soak;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Watch;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What an informer holds after a list and some events. It asserts that each event fits. */
final class WatchedObjects {
  /** What the apiserver must have had at this version. */
  record State(String version, List<JsonNode> items) {}

  private final Map<String, JsonNode> objects = new TreeMap<>();
  private final boolean relisted;
  private long version;
  private State state;

  /**
   * @param relisted whether the events may include a relist's difference. That skips writes, and is
   *     a state of the apiserver's only once it is complete, which a bookmark says.
   */
  WatchedObjects(State list, boolean relisted) {
    this.relisted = relisted;
    list.items().forEach(item -> objects.put(Json.key(item), item));
    version = Long.parseLong(list.version());
    state = list;
  }

  /** The last state that can be held against the apiserver. */
  State state() {
    return state;
  }

  void apply(Watch.Event event) {
    long next = Long.parseLong(event.version());
    assertThat(next).isGreaterThanOrEqualTo(version);
    version = next;
    ObjectNode object = event.object().deepCopy();
    if (relisted) {
      // Within a difference, a version may have a leading zero.
      object.withObjectProperty("metadata").put("resourceVersion", Long.toString(version));
    }
    switch (event.type()) {
      case "ADDED" -> assertThat(objects.put(event.key(), object)).isNull();
      case "DELETED" -> assertThat(objects.remove(event.key())).isNotNull();
      case "MODIFIED" -> checkFollows(objects.put(event.key(), object), object);
      default -> assertThat(event.type()).isEqualTo("BOOKMARK");
    }
    if (!relisted || event.type().equals("BOOKMARK")) {
      state = new State(event.version(), List.copyOf(objects.values()));
    }
  }

  /** Every write changes the spec, so a missed or repeated event shows in the generation. */
  private void checkFollows(JsonNode previous, JsonNode next) {
    assertThat(next.at("/metadata/uid")).isEqualTo(previous.at("/metadata/uid"));
    assertThat(generation(next) - generation(previous))
        .as("writes in one event")
        .isBetween(1L, relisted ? Long.MAX_VALUE : 1L);
  }

  private static long generation(JsonNode object) {
    return object.requiredAt("/metadata/generation").asLong();
  }
}
