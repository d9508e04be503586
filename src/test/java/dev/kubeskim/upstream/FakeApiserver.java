package dev.kubeskim.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.upstream.FakeEtcd.Write;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/**
 * An apiserver with a watch cache, over a {@link FakeEtcd} and in no real time. It notes what it is
 * asked, and a script can take the place of its next replies.
 */
final class FakeApiserver implements ListerWatcher {
  static final ResourceType WIDGETS = type("v1", true);

  /** In place of a type: discovery lists no such resource. */
  static final Object UNLISTED = new Object();

  enum Call {
    VERSION,
    DISCOVER,
    LIST,
    WATCH,
    PROBE,
    FIND
  }

  /** A page of a list. Items are given as {@code NAME@VERSION}. */
  record Page(long version, String token, List<String> items) {}

  /** A watch that ends in good order after this long, or else with a failure. */
  record Ending(Duration after, UpstreamException failure) {}

  record Event(EventType type, String name, String version) {}

  final List<String> calls = new ArrayList<>();
  final List<Duration> listTimeouts = new ArrayList<>();

  /** Whether the cache has a label selector. */
  boolean selects;

  /** Whether etcd tells the watch cache of writes to other resources. */
  boolean reportsProgress;

  /** How far the watch cache trails etcd. */
  Duration lag = Duration.ZERO;

  /** The watch cache hears of no write above this version. */
  long muteAbove = Long.MAX_VALUE;

  long compactedBelow;

  /** Whether reads take another connection than the last watch did. */
  boolean hasMoved;

  /** Makes it a kube-skim, which says this of itself at each version. */
  LongFunction<Report> reports;

  private Report report;
  private final FakeEtcd etcd;
  private final FakeClock clock;
  private final Map<Call, Queue<Object>> script = new EnumMap<>(Call.class);
  private final Queue<CompletableFuture<Void>> underWay = new ArrayDeque<>();
  private long startedAt;

  FakeApiserver(FakeEtcd etcd, FakeClock clock) {
    this.etcd = etcd;
    this.clock = clock;
  }

  static ResourceType type(String version, boolean namespaced) {
    List<String> none = List.of();
    return new ResourceType(
        "example.com",
        version,
        "widgets",
        "widget",
        "Widget",
        "WidgetList",
        namespaced,
        none,
        none,
        List.of());
  }

  static Page page(long version, String token, String... items) {
    return new Page(version, token, List.of(items));
  }

  static Ending endsAfter(long seconds) {
    return new Ending(Duration.ofSeconds(seconds), null);
  }

  /** Queues replies for the next calls of one kind. An exception is thrown, and a chore is run. */
  void next(Call call, Object... replies) {
    script.computeIfAbsent(call, unused -> new ArrayDeque<>()).addAll(List.of(replies));
  }

  /** The watch cache begins anew, at the present version. */
  void restart() {
    startedAt = etcd.version();
  }

  List<String> calls(String prefix) {
    return calls.stream().filter(call -> call.startsWith(prefix)).toList();
  }

  @Override
  public CompletableFuture<JsonValue> serverVersion() {
    return answer(this::version);
  }

  @Override
  public CompletableFuture<Optional<ResourceType>> discover() {
    return answer(() -> Optional.ofNullable(discoverNow()));
  }

  @Override
  public CompletableFuture<ListMeta> list(
      ResourceType type, ListOptions options, Duration timeout, Consumer<byte[]> items) {
    return answer(() -> reporting(listNow(type, options, timeout, items), ListMeta::version));
  }

  @Override
  public CompletableFuture<Void> watch(
      ResourceType type, long version, long seconds, EventHandler events) {
    return arrival().thenRun(() -> watchNow(version, seconds, events));
  }

  @Override
  public CompletableFuture<Sample> probe(ResourceType type, long version) {
    return answer(() -> reporting(probeNow(version), Sample::version));
  }

  @Override
  public CompletableFuture<Sample> find(ResourceType type, ObjectKey key, long version) {
    return answer(() -> findNow(key, version));
  }

  @CanIgnoreReturnValue
  private <T> T reporting(T reply, ToLongFunction<T> version) {
    report = reports == null ? null : reports.apply(version.applyAsLong(reply));
    return reply;
  }

  @Override
  public Report report() {
    return report;
  }

  private <T> CompletableFuture<T> answer(Supplier<T> reply) {
    return arrival().thenApply(unused -> reply.get());
  }

  /** No call is answered before it has returned, as none is by a real source. */
  private CompletableFuture<Void> arrival() {
    CompletableFuture<Void> call = new CompletableFuture<>();
    underWay.add(call);
    return call;
  }

  /** Answers the oldest call that is under way, and says whether there was one. */
  @CanIgnoreReturnValue
  boolean answerNext() {
    CompletableFuture<Void> call = underWay.poll();
    return call != null && call.complete(null);
  }

  @Override
  public void cancel() {
    while (!underWay.isEmpty()) {
      underWay.remove().cancel(false);
    }
  }

  private JsonValue version() {
    scripted(Call.VERSION);
    return JsonValue.of("{\"major\":\"1\"}".getBytes(UTF_8));
  }

  private ResourceType discoverNow() {
    calls.add("discover");
    Object reply = scripted(Call.DISCOVER);
    return reply instanceof ResourceType type ? type : UNLISTED.equals(reply) ? null : WIDGETS;
  }

  private ListMeta listNow(
      ResourceType type, ListOptions options, Duration timeout, Consumer<byte[]> items) {
    boolean cached = options.notOlderThan() != NOW;
    calls.add(
        ("list " + type.version())
            + (options.namespace() == null ? "" : " in " + options.namespace())
            + (options.token() == null ? "" : " after " + options.token())
            + (cached ? " not older than " + options.notOlderThan() : "")
            + (options.paged() ? "" : " whole"));
    listTimeouts.add(timeout);
    if (scripted(Call.LIST) instanceof Page page) {
      for (String item : page.items()) {
        String[] parts = item.split("@", -1);
        items.accept(object(parts[0], Long.parseLong(parts[1])).bytes());
      }
      return new ListMeta(page.version(), page.token(), null);
    }
    long version = cached ? cacheVersion() : etcd.version();
    if (version < options.notOlderThan()) {
      throw new UpstreamException(504, "Too large resource version");
    }
    etcd.objectsAt(version, selects).values().stream()
        .filter(item -> options.namespace() == null || options.namespace().equals(item.namespace()))
        .forEach(item -> items.accept(item.json().bytes()));
    return ListMeta.at(version);
  }

  private void watchNow(long version, long seconds, EventHandler events) {
    hasMoved = false;
    calls.add("watch from " + version + " for " + seconds);
    Object reply = scripted(Call.WATCH);
    reporting(etcd, FakeEtcd::version);
    events.onOpen();
    for (Object each : reply instanceof List<?> several ? several : Collections.singleton(reply)) {
      if (each instanceof Event event) {
        long number = Long.parseLong(event.version());
        byte[] object = ObjectMeta.stamped(object(event.name(), number).bytes(), event.version());
        events.onEvent(event.type(), event.version(), JsonValue.of(object));
      }
    }
    if (version < startedAt) {
      throw new UpstreamException(
          410, "too old resource version: %s (%s)".formatted(version, startedAt));
    }
    Ending ending = reply instanceof Ending scripted ? scripted : endsAfter(seconds);
    // A real one sends no bookmark for a write that it found in its history and filtered out.
    long replayed = cacheVersion();
    while (replayed > version && etcd.write(replayed).name() == null) {
      replayed--;
    }
    long sent = version;
    for (long tick = 0; tick < ending.after().dividedBy(FakeClock.TICK); tick++) {
      boolean bookmark = tick == Duration.ofSeconds(seconds - 2).dividedBy(FakeClock.TICK);
      clock.pass(FakeClock.TICK);
      for (long reached = cacheVersion(); sent < reached; ) {
        deliver(etcd.write(++sent), events);
      }
      if (bookmark && tick > 0 && cacheVersion() > Math.max(version, replayed)) {
        events.onEvent(
            EventType.BOOKMARK, Long.toString(cacheVersion()), object("", cacheVersion()));
      }
    }
    if (ending.failure() != null) {
      throw ending.failure();
    }
  }

  private void deliver(Write write, EventHandler events) {
    if (write.name() == null) {
      return;
    }
    boolean was = etcd.objectsAt(write.version() - 1, selects).containsKey(write.name());
    boolean is = etcd.objectsAt(write.version(), selects).containsKey(write.name());
    if (was || is) {
      EventType type = !is ? EventType.DELETED : was ? EventType.MODIFIED : EventType.ADDED;
      events.onEvent(type, Long.toString(write.version()), write.json());
    }
  }

  private long cacheVersion() {
    for (long version = Math.min(etcd.version(), muteAbove); version > startedAt; version--) {
      Write write = etcd.write(version);
      if (clock.read() - write.at() >= lag.toNanos() && (reportsProgress || write.name() != null)) {
        return version;
      }
    }
    return startedAt;
  }

  private Sample probeNow(long version) {
    calls.add(version == NOW ? "probe" : "count at " + version);
    if (scripted(Call.PROBE) instanceof Sample sample) {
      return sample;
    }
    long at = readable(version);
    List<Write> objects = List.copyOf(etcd.objectsAt(at, false).values());
    JsonValue first = objects.isEmpty() ? JsonValue.MISSING : objects.get(0).json();
    return new Sample(at, (long) objects.size(), first);
  }

  private Sample findNow(ObjectKey key, long version) {
    calls.add("find " + key.name() + (version == NOW ? "" : " at " + version));
    scripted(Call.FIND);
    long at = version == CACHED ? cacheVersion() : readable(version);
    String prefix = key.namespace().equals("default") ? "" : key.namespace() + "/";
    Write found = etcd.objectsAt(at, selects).get(prefix + key.name());
    return found == null ? new Sample(at, 0L, JsonValue.MISSING) : new Sample(at, 1L, found.json());
  }

  private long readable(long version) {
    if (version != NOW && (version < compactedBelow || version > etcd.version())) {
      throw new UpstreamException(version < compactedBelow ? 410 : 504, "cannot read " + version);
    }
    return version == NOW ? etcd.version() : version;
  }

  @Override
  public boolean hasMovedSinceWatch() {
    return hasMoved;
  }

  @Override
  public void disconnect() {
    calls.add("disconnect");
  }

  @Override
  public void close() {}

  @CanIgnoreReturnValue
  private Object scripted(Call call) {
    Object reply = script.getOrDefault(call, new ArrayDeque<>()).poll();
    if (reply instanceof Runnable meanwhile) {
      meanwhile.run();
      return scripted(call);
    }
    if (reply instanceof UpstreamException failure) {
      throw failure;
    }
    if (reply instanceof RuntimeException bug) {
      throw bug;
    }
    return reply;
  }

  private static JsonValue object(String name, long version) {
    return new Write(version, 0, name, false, true, 0).json();
  }
}
