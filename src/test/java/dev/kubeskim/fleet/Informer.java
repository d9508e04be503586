package dev.kubeskim.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.View;
import dev.kubeskim.encode.WatchEvent;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.Cursors;
import dev.kubeskim.query.WatchCursor;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A client that lists and watches as client-go does, each time on any replica. */
final class Informer {
  private static final Filter ALL =
      new Filter(null, LabelSelector.parse(""), FieldSelector.EVERYTHING);

  /** The version and spec of each widget. */
  final Map<String, String> held = new TreeMap<>();

  /** When it was sent a 410, in seconds. */
  final List<Long> expiries = new ArrayList<>();

  private final Simulation world;
  private String version;
  private Pod pod;
  private WatchCursor cursor;
  private boolean mustList = true;

  Informer(Simulation world) {
    this.world = world;
  }

  static String describe(JsonValue object) {
    return Long.parseLong(object.get("metadata").get("resourceVersion").text())
        + " "
        + object.get("spec");
  }

  void step(boolean reconnects) {
    if (mustList) {
      list(world.anyPod().store().view());
    } else if (cursor == null || reconnects || !world.pods.contains(pod)) {
      watch();
    }
    try {
      if (cursor != null) {
        cursor.position();
        cursor.next().forEach(this::apply);
        Optional.ofNullable(cursor.bookmark()).ifPresent(this::apply);
      }
    } catch (StatusException e) {
      assertThat(e.code()).isEqualTo(410);
      expiries.add(world.seconds());
      mustList = true;
    }
  }

  private void list(View view) {
    held.clear();
    new Selection(List.of(view), ALL, null)
        .forEach(object -> held.put(object.name(), describe(JsonValue.of(object.json()))));
    version = Long.toString(view.version());
    cursor = null;
    mustList = false;
  }

  private void watch() {
    pod = world.anyPod();
    cursor = Cursors.resuming(pod.store(), ALL, List.of(), version, true, () -> {});
  }

  boolean watches(Pod other) {
    return other.equals(pod);
  }

  private void apply(WatchEvent event) {
    JsonValue line = Cursors.line(event);
    JsonValue metadata = line.get("object").get("metadata");
    version = metadata.get("resourceVersion").text();
    if (!line.get("type").text().equals("BOOKMARK")) {
      held.put(metadata.get("name").text(), describe(line.get("object")));
    }
  }
}
