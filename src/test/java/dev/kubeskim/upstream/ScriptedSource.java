package dev.kubeskim.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Ticker;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ResourceType;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * A source that replies from a script, in no real time, and notes what it was asked. Left alone it
 * is a healthy apiserver with one object, whose watches are quiet and end on time.
 */
final class ScriptedSource implements ListerWatcher, Ticker {
  static final ResourceType WIDGETS = type("v1", true);

  enum Call {
    VERSION,
    DISCOVER,
    LIST,
    WATCH,
    TRY_WATCH,
    PROBE
  }

  record Emitted(EventType type, String name, long version) {}

  /** Items are given as {@code NAME@VERSION}. */
  record Page(long version, String token, List<String> items) {}

  /** A watch that delivers its events, and ends after so many seconds. */
  record Watch(long seconds, List<Emitted> events) {}

  /** In place of a type: discovery lists no such resource. */
  static final Object UNLISTED = new Object();

  final List<String> calls = new ArrayList<>();
  final List<Duration> listTimeouts = new ArrayList<>();
  private final Map<Call, Queue<Object>> script = new EnumMap<>(Call.class);
  private Duration now = Duration.ZERO;

  static ResourceType type(String version, boolean namespaced) {
    return new ResourceType(
        "example.com",
        version,
        "widgets",
        "widget",
        "Widget",
        "WidgetList",
        namespaced,
        List.of(),
        List.of(),
        List.of());
  }

  static Page page(long version, String token, String... items) {
    return new Page(version, token, List.of(items));
  }

  static Watch endsAfter(long seconds, Emitted... events) {
    return new Watch(seconds, List.of(events));
  }

  /** Queues replies for the next calls of one kind. An exception is thrown. */
  void next(Call call, Object... replies) {
    script.computeIfAbsent(call, unused -> new ArrayDeque<>()).addAll(List.of(replies));
  }

  void pass(Duration time) {
    now = now.plus(time);
  }

  @Override
  public long read() {
    return now.toNanos();
  }

  @Override
  public JsonValue serverVersion() throws UpstreamException {
    return (JsonValue) reply(Call.VERSION, JsonValue.of("{\"major\":\"1\"}".getBytes(UTF_8)));
  }

  @Override
  public ResourceType discover() throws UpstreamException {
    calls.add("discover");
    return reply(Call.DISCOVER, WIDGETS) instanceof ResourceType type ? type : null;
  }

  @Override
  public ListMeta list(ResourceType type, String token, Duration timeout, Consumer<byte[]> items)
      throws UpstreamException {
    calls.add("list " + type.version() + (token == null ? "" : " after " + token));
    listTimeouts.add(timeout);
    Page page = (Page) reply(Call.LIST, page(10, null, "a@5"));
    for (String item : page.items()) {
      String[] parts = item.split("@", -1);
      items.accept(object(parts[0], Long.parseLong(parts[1])));
    }
    return new ListMeta(page.version(), page.token(), null);
  }

  @Override
  public void watch(ResourceType type, long version, long seconds, EventHandler events)
      throws UpstreamException {
    calls.add("watch from " + version + " for " + seconds);
    Watch watch = (Watch) reply(Call.WATCH, endsAfter(seconds));
    pass(Duration.ofSeconds(watch.seconds()));
    for (Emitted event : watch.events()) {
      events.onEvent(
          event.type(), event.version(), JsonValue.of(object(event.name(), event.version())));
    }
  }

  @Override
  public void tryWatch(ResourceType type, long version) throws UpstreamException {
    calls.add("try watch");
    reply(Call.TRY_WATCH, true);
  }

  @Override
  public long probe(ResourceType type) throws UpstreamException {
    calls.add("probe");
    return (Long) reply(Call.PROBE, 1000L);
  }

  @Override
  public void close() {}

  @CanIgnoreReturnValue
  private Object reply(Call call, Object healthy) throws UpstreamException {
    Object reply = script.getOrDefault(call, new ArrayDeque<>()).poll();
    if (reply instanceof UpstreamException failure) {
      throw failure;
    }
    if (reply instanceof RuntimeException bug) {
      throw bug;
    }
    return reply == null ? healthy : reply;
  }

  private static byte[] object(String name, long version) {
    return Json.encode(
        Map.of(
            "metadata",
            Json.object("namespace", "default", "name", name, "resourceVersion", "" + version)));
  }
}
