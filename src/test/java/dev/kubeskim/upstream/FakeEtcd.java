package dev.kubeskim.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.json.JsonValue;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A history of writes. Version N is the Nth of them. */
final class FakeEtcd {
  /**
   * One write.
   *
   * @param name with its namespace and a slash, unless that is the default; null for a write to
   *     another resource
   * @param selected whether the object then matches a cache's label selector
   * @param content differs between any two writes, also in different histories
   */
  record Write(long version, long at, String name, boolean deleted, boolean selected, int content) {
    String namespace() {
      return name.contains("/") ? name.substring(0, name.indexOf('/')) : "default";
    }

    JsonValue json() {
      String json =
          """
          {"metadata":{"namespace":"%s","name":"%s","resourceVersion":"%d"},"spec":%d}\
          """;
      return JsonValue.of(
          json.formatted(namespace(), name.substring(name.indexOf('/') + 1), version, content)
              .getBytes(UTF_8));
    }

    @Override
    public String toString() {
      return name + "@" + version;
    }
  }

  private final FakeClock clock;
  private final List<Write> history = new ArrayList<>();
  private int writes;

  FakeEtcd(FakeClock clock) {
    this.clock = clock;
  }

  long version() {
    return history.size();
  }

  Write write(long version) {
    return history.get((int) version - 1);
  }

  @CanIgnoreReturnValue
  long put(String name) {
    return append(name, false, true);
  }

  void putUnselected(String name) {
    append(name, false, false);
  }

  void delete(String name) {
    append(name, true, false);
  }

  void writeElsewhere(int times) {
    for (int i = 0; i < times; i++) {
      append(null, false, false);
    }
  }

  void restore(long version) {
    history.subList((int) version, history.size()).clear();
  }

  NavigableMap<String, Write> objectsAt(long version, boolean selectedOnly) {
    NavigableMap<String, Write> objects = new TreeMap<>();
    for (Write write : history.subList(0, (int) version)) {
      if (write.name != null) {
        boolean shows = !write.deleted && (write.selected || !selectedOnly);
        objects.compute(write.name, (name, before) -> shows ? write : null);
      }
    }
    return objects;
  }

  @CanIgnoreReturnValue
  private long append(String name, boolean deleted, boolean selected) {
    history.add(new Write(version() + 1, clock.read(), name, deleted, selected, ++writes));
    return version();
  }
}
