package dev.kubeskim.upstream;

import static dev.kubeskim.testbed.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.ChangeLog;
import dev.kubeskim.cache.Coverage;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.ObjectPool;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.Snapshot;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.View;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.query.ReadScope;
import dev.kubeskim.query.ResourceScope;
import dev.kubeskim.upstream.FakeApiserver.Call;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One watch of all namespaces, kept to those that have a label. Only "default" has it at first. */
class NamespaceSelectorTest extends ReflectorFixture {
  private static final ResourceType NAMESPACES = FakeApiserver.type("v1", false);

  private SelectedNamespaces namespaces;
  private long labellings;

  NamespaceSelectorTest() {
    begin(1 << 20);
  }

  private void begin(long maxBytes) {
    ResourceSpec spec =
        new ResourceSpec(
            "widgets",
            "widgets",
            ResourceName.parse("widgets.example.com"),
            List.of(),
            false,
            "tenant",
            "",
            "",
            new Retention(List.of(), List.of(), true),
            List.of(),
            false,
            false,
            null,
            maxBytes,
            HEARTBEAT);
    ObjectPool pool = new ObjectPool(new MemoryBudget(64 << 20, 0));
    namespaces = new SelectedNamespaces(spec, pool, clock);
    CachedResource resource = new CachedResource(spec, pool, clock);
    catalog.replace(List.of(resource), List.of(), Membership.NONE);
    follow(resource.stores().get(0));
  }

  private void follow(Store next) {
    reflect(next, new NamespaceFilter(namespaces, next));
    namespaces.subscribe(next, () -> reflector.followNamespaces());
  }

  private Store namespaceStore() {
    return namespaces.resource().stores().get(0);
  }

  private void select(String... names) {
    select(List.of(names));
  }

  /** Makes these the namespaces with the label, as of now. */
  private void select(Collection<String> names) {
    confirmNamespaces();
    Relist list = new Relist(namespaceStore());
    for (String name : names) {
      String json = "{\"metadata\":{\"name\":\"%s\",\"resourceVersion\":\"1\"}}".formatted(name);
      list.add(namespaces.resource().transform().apply(NAMESPACES, json.getBytes(UTF_8)));
    }
    list.commit(NAMESPACES, ++labellings, false, null);
  }

  private void confirmNamespaces() {
    namespaceStore().sync().confirm(Duration.ZERO);
  }

  private void start() {
    select("default");
    sync();
  }

  /** What a watcher at this version would be sent, or null for a 410. */
  private List<String> changesAfter(long version) {
    View view = store.view();
    long from = view.positionAfter(version);
    if (from == ChangeLog.GONE) {
      return null;
    }
    List<String> changes = new ArrayList<>();
    for (long position = from; position < view.position(); position++) {
      Change change = view.log().get(position);
      if (!change.endsRelist()) {
        changes.add(
            change.next() == null ? "-" + change.previous().name() : "+" + change.next().name());
      }
    }
    return changes;
  }

  @Test
  void theFirstListWaitsForTheNamespacesAndSaysWhyTheyAreMissing() {
    etcd.put("east/b");
    namespaceStore().sync().fail(SyncState.FAILED, "list: forbidden");
    steps(5);

    assertThat(source.calls).containsExactly("discover");
    assertThat(store.status().toString())
        .startsWith("failed")
        .contains("skim.resources.widgets.namespace-selector", "list: forbidden");

    select("east");
    step();
    assertThat(objects()).containsExactly("b@11");
    assertThat(isSynced()).isTrue();
  }

  @Test
  void aSelectorThatSelectsNothingIsSyncedAndSaysSo() {
    start();
    assertThat(store.status()).hasToString("synced");

    select();
    step();

    assertThat(store.status())
        .hasToString("synced: skim.resources.widgets.namespace-selector selects no namespace");
  }

  @Test
  void aClusterScopedResourceIsRefused() {
    source.next(Call.DISCOVER, NAMESPACES);
    step();

    assertThat(store.status().reason())
        .contains("remove skim.resources.widgets.namespace-selector");
  }

  @Test
  void eventsOfOtherNamespacesMoveOnlyTheVersion() {
    start();
    long version = etcd.put("east/b");
    step();

    assertThat(objects()).containsExactly("a@5");
    assertThat(store.view().version()).isEqualTo(version);
  }

  @Test
  void aNamespaceWithNoObjectsJoinsAndAnyLeavesWithoutARequest() {
    start();
    CompletableFuture<Duration> watch = reflector.step();

    select("new");

    assertThat(watch).isNotDone();
    assertThat(store.view().hasAllOf("new")).isTrue();
    assertThat(changesAfter(10)).containsExactly("-a");
    etcd.put("new/b");
    source.answerNext();
    assertThat(objects()).containsExactly("b@11");
    assertThat(source.calls("list")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"list", "watch", "leaving"})
  void aNamespaceWithObjectsInterruptsTheWatchForAListOfItsOwn(String knownFrom) {
    if (knownFrom.equals("watch")) {
      start();
      etcd.put("east/b");
      steps(2);
    } else {
      etcd.put("east/b");
      select(knownFrom.equals("list") ? List.of("default") : List.of("default", "east"));
      sync();
      select("default");
    }
    source.calls.clear();
    CompletableFuture<Duration> watch = reflector.step();

    select("default", "east");

    assertThat(watch).isCompletedWithValue(Duration.ZERO);
    assertThat(store.view().hasAllOf("east")).isFalse();
    steps(2);
    assertThat(source.calls).containsExactly("list v1 in east", "watch from 11 for 30");
    assertThat(objects()).containsExactly("a@5", "b@11");
    assertThat(changesAfter(11)).endsWith("+b");
    assertThat(turns.free()).isEqualTo(3);
  }

  @Test
  void objectsThatAreNewerThanTheStoreComeByTheWatchAndTheNamespaceWaitsForThem() {
    List.of("east/b", "east/c", "east/d").forEach(etcd::put);
    start();
    etcd.put("east/c");
    etcd.delete("east/d");

    select("east");
    step();

    assertThat(objects()).containsExactly("b@11");
    ReadScope east =
        new ReadScope(
            List.of(
                new ResourceScope(store.resource(), store.resource().attendance(), "east", null)));
    assertThatThrownBy(east::views).hasMessageContaining("namespace east is joining the cache");
    step();
    assertThat(objects()).containsExactly("b@11", "c@14");
    assertThat(east.views()).containsExactly(store.view());
  }

  @Test
  void theStoreTurnsStaleWhileANamespaceCannotBeListedAndEventsStillFlow() {
    etcd.put("east/b");
    start();
    select("default", "east");
    etcd.put("c");
    IntStream.range(0, 8).forEach(unused -> source.next(Call.LIST, failure(500)));

    runUntil(() -> source.calls("list").size() == 8);
    confirmNamespaces();

    assertThat(store.sync().staleness()).isGreaterThan(HEARTBEAT);
    assertThat(isSynced()).isFalse();
    assertThat(objects()).containsExactly("a@5", "c@12");
    runUntil(() -> store.view().hasAllOf("east"));
    assertThat(source.calls("list")).containsOnly("list v1 in east");
  }

  @Test
  void theStoreIsNoFresherThanItsNamespaces() {
    start();
    runFor(ofMinutes(2));

    assertStale("the namespaces of skim.resources.widgets.namespace-selector");
    assertThat(store.sync().staleness()).isGreaterThanOrEqualTo(ofMinutes(2));

    confirmNamespaces();
    runUntil(this::isSynced);
  }

  @Test
  void theLastChoiceStaysWhenTheNamespacesAreDropped() {
    start();
    namespaceStore().drop(SyncState.FAILED, "no memory");
    clock.pass(ofSeconds(7));

    assertThat(objects()).containsExactly("a@5");
    assertStale("no memory");
    select("default");
    assertThat(isSynced()).isTrue();
  }

  @Test
  void manyNamespacesThatJoinAtOnceCostOneList() {
    List<String> many = IntStream.range(0, 40).mapToObj(i -> "tenant-" + i).toList();
    many.forEach(namespace -> etcd.put(namespace + "/b"));
    start();

    select(many);
    runFor(ofSeconds(10));

    assertThat(source.calls("list")).containsExactly("list v1");
    assertThat(objects()).hasSize(40);
    assertThat(changesAfter(50)).hasSize(41);
  }

  @Test
  void aDifferenceTooLargeForTheLogGivesA410AlsoIfTheListHasTheSameVersion() {
    begin(16_000);
    IntStream.range(0, 60).forEach(i -> etcd.put("east/b" + i));
    select("default", "east");
    sync();

    select("default");
    runUntil(() -> objects().size() == 1);

    assertThat(store.view().version()).isEqualTo(70);
    assertThat(changesAfter(70)).isNull();
    runFor(ofMinutes(2));
    assertThat(source.calls("list")).hasSize(1);

    etcd.writeElsewhere(1);
    runFor(ofMinutes(2));
    assertThat(changesAfter(71)).isEmpty();
    assertThat(source.calls("list")).hasSize(2);
  }

  @Test
  void aChangeOfNamespacesDoesNotEndARefusalOfMemory() {
    begin(2000);
    start();
    IntStream.range(0, 60).forEach(i -> etcd.put("b" + i));
    runUntil(() -> source.calls("list").size() == 5);

    select("default", "new");

    assertThat(store.wasRefusedMemory()).isTrue();
    assertThat(store.waitsForMemory()).isTrue();
  }

  @Test
  void aNamespaceThatIsTooLargeToJoinIsReportedWithoutAPause() {
    begin(2000);
    IntStream.range(0, 60).forEach(i -> etcd.put("east/b" + i));
    start();
    select("default", "east");

    runUntil(() -> source.calls("list").size() == 1);

    assertThat(store.waitsForMemory()).isFalse();
    runUntil(store::wasRefusedMemory);
    assertStale("max-bytes");
  }

  @Test
  void anEmptiedStoresObjectsAreNotKeptForTheCheckOfAResumedWatch() {
    start();
    source.next(Call.WATCH, failure(500));
    steps(3);
    WeakReference<Snapshot> objects = new WeakReference<>(store.view().snapshot());

    reflector.abandon();
    store.drop(SyncState.FAILED, "no memory");
    step();

    eventually(
        () -> {
          System.gc();
          assertThat(objects.refersTo(null)).isTrue();
        });
  }

  @Test
  void aWriteThatARestoreHidInAnotherNamespaceIsThereWhenThatJoins() {
    start();
    etcd.writeElsewhere(4);
    etcd.put("west/c");
    runFor(ofSeconds(40));
    etcd.restore(12);
    etcd.put("east/b");
    etcd.writeElsewhere(5);
    source.next(Call.WATCH, failure(500));
    runFor(ofSeconds(20));

    select("default", "east");
    runFor(ofSeconds(40));

    assertThat(objects()).containsExactly("a@5", "b@13");
  }

  @Test
  void afterAStartFromDiskEveryNamespaceThatJoinsIsListed() {
    etcd.put("east/b");
    start();
    View saved = store.view();
    Coverage coverage = saved.coverage();
    begin(1 << 20);
    store.load(saved.type(), saved.snapshot(), coverage, saved.version(), null, 0, null);
    follow(store);

    select("default", "east");
    runFor(ofSeconds(10));

    assertThat(source.calls("list")).containsExactly("list v1 in east");
    assertThat(objects()).containsExactly("a@5", "b@11");
  }

  @Test
  void underRandomWritesLabelsAndFailuresItEndsEqualToEtcd() {
    Random random = new Random(7);
    Set<String> selected = new TreeSet<>(Set.of("default"));
    start();
    for (int round = 0; round < 60; round++) {
      for (int turn = 0; turn < 12; turn++) {
        String namespace = "n" + random.nextInt(3 + round / 4);
        String name = namespace + "/" + namespace + "-" + random.nextInt(3);
        switch (random.nextInt(12)) {
          case 0, 1, 2 -> {
            if (!selected.remove(namespace)) {
              selected.add(namespace);
            }
            select(selected);
          }
          case 3 -> etcd.delete(name);
          case 4 -> source.next(Call.LIST, failure(List.of(403, 429, 500).get(random.nextInt(3))));
          case 5 -> source.next(Call.WATCH, failure(random.nextBoolean() ? 410 : 500));
          case 6, 7 -> step();
          default -> etcd.put(name);
        }
      }
      runFor(HEARTBEAT.multipliedBy(2));
      runUntil(
          () -> {
            confirmNamespaces();
            return isSynced();
          });

      assertThat(objects())
          .as("round %d", round)
          .containsExactlyInAnyOrderElementsOf(
              etcd.objectsAt(etcd.version(), false).values().stream()
                  .filter(object -> selected.contains(object.namespace()))
                  .map(object -> object.toString().replaceAll(".*/", ""))
                  .toList());
    }
  }
}
