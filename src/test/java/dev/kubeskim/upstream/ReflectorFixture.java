package dev.kubeskim.upstream;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** A reflector with a heartbeat of 30 s, on an apiserver that is at version 10 and has a@5. */
abstract class ReflectorFixture {
  static final Duration HEARTBEAT = ofSeconds(30);

  final FakeClock clock = new FakeClock();
  final FakeEtcd etcd = new FakeEtcd(clock);
  final FakeApiserver source = new FakeApiserver(etcd, clock);
  final Catalog catalog = new Catalog();
  final Turns turns = Turns.atListing();
  int storesBefore;
  Store store;
  Reflector reflector;

  ReflectorFixture() {
    etcd.writeElsewhere(4);
    etcd.put("a");
    etcd.writeElsewhere(5);
    cache(List.of(), 1 << 20);
  }

  static UpstreamException failure(int code) {
    return new UpstreamException(code, "failed with " + code);
  }

  static UpstreamException throttled(int seconds) {
    return UpstreamException.refused("scripted", 429, JsonValue.MISSING, "" + seconds);
  }

  final void cache(List<String> namespaces, long maxBytes) {
    CachedResource resource = new CachedResource(spec("widgets", namespaces, maxBytes), clock);
    catalog.replace(List.of(resource), List.of(), Membership.NONE);
    reflect(resource.stores().get(0));
  }

  final void useSelector(boolean selects) {
    source.selects = selects;
    cache(List.of(), 1 << 20);
  }

  final void reflect(Store next) {
    reflect(next, null);
  }

  final void reflect(Store next, NamespaceFilter filter) {
    store = next;
    reflector =
        new Reflector(
            source,
            new StoreWriter(catalog, store, filter),
            () -> turns.ask(Runnable::run),
            clock,
            new ProbeSlot(storesBefore, HEARTBEAT, clock));
  }

  /** Begins anew with a store that holds the present state, as if that came from disk. */
  final void startWithContent(Duration age) {
    Relist content = new Relist(store);
    StoreWriter sink = new StoreWriter(catalog, store, null);
    etcd.objectsAt(etcd.version(), source.selects)
        .values()
        .forEach(object -> content.add(sink.trim(FakeApiserver.WIDGETS, object.json().bytes())));
    content.commit(FakeApiserver.WIDGETS, etcd.version(), false, null);
    store.sync().backdate(age);
    store.sync().fail(SyncState.SYNCING, "it has yet to catch up");
    reflect(store);
  }

  final ResourceSpec spec(String name, List<String> namespaces, long maxBytes) {
    return new ResourceSpec(
        name,
        name,
        ResourceName.parse("widgets.example.com"),
        namespaces,
        false,
        "",
        source.selects ? "selected" : "",
        "",
        new Retention(List.of(), List.of(), true),
        List.of(),
        false,
        false,
        null,
        maxBytes,
        HEARTBEAT);
  }

  /** Discovers and lists. */
  final void sync() {
    steps(2);
    source.calls.clear();
  }

  /** Takes a step, and lets its pause pass. */
  @CanIgnoreReturnValue
  final Duration step() {
    CompletableFuture<Duration> step = reflector.step();
    while (!step.isDone()) {
      assertThat(source.answerNext()).as("a step waits only for the apiserver").isTrue();
    }
    Duration pause = step.join();
    clock.pass(pause);
    return pause;
  }

  @CanIgnoreReturnValue
  final List<Duration> steps(int count) {
    return Stream.generate(this::step).limit(count).toList();
  }

  final void runUntil(BooleanSupplier done) {
    for (int steps = 0; !done.getAsBoolean(); steps++) {
      assertThat(steps).as("steps, ending %s: %s", store.status(), source.calls).isLessThan(1000);
      step();
    }
  }

  final void runFor(Duration time) {
    long end = clock.read() + time.toNanos();
    runUntil(() -> clock.read() >= end);
  }

  final boolean isSynced() {
    return store.status().state() == SyncState.SYNCED;
  }

  /** Runs until the store is synced, and then it must equal the apiserver. */
  final void assertCatchesUp() {
    runUntil(this::isSynced);
    assertEqualToEtcd();
  }

  final void assertEqualToEtcd() {
    assertThat(objects())
        .isEqualTo(
            etcd.objectsAt(etcd.version(), source.selects).values().stream()
                .map(Object::toString)
                .toList());
  }

  final void assertStale(String reason) {
    assertThat(store.status().state()).isEqualTo(SyncState.STALE);
    assertThat(store.status().reason()).contains(reason);
  }

  final List<String> objects() {
    List<String> objects = new ArrayList<>();
    Filter all = new Filter(null, LabelSelector.EVERYTHING, FieldSelector.EVERYTHING);
    for (StoredObject object : new Selection(List.of(store.view()), all, null)) {
      objects.add(object.name() + "@" + object.version());
    }
    return objects;
  }
}
