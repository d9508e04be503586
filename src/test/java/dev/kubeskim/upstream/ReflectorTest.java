package dev.kubeskim.upstream;

import static dev.kubeskim.meta.EventType.ADDED;
import static dev.kubeskim.meta.EventType.BOOKMARK;
import static dev.kubeskim.meta.EventType.DELETED;
import static dev.kubeskim.meta.EventType.MODIFIED;
import static dev.kubeskim.upstream.ScriptedSource.Call.DISCOVER;
import static dev.kubeskim.upstream.ScriptedSource.Call.LIST;
import static dev.kubeskim.upstream.ScriptedSource.Call.PROBE;
import static dev.kubeskim.upstream.ScriptedSource.Call.TRY_WATCH;
import static dev.kubeskim.upstream.ScriptedSource.Call.VERSION;
import static dev.kubeskim.upstream.ScriptedSource.Call.WATCH;
import static dev.kubeskim.upstream.ScriptedSource.UNLISTED;
import static dev.kubeskim.upstream.ScriptedSource.endsAfter;
import static dev.kubeskim.upstream.ScriptedSource.page;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The reflector's rules, on a scripted source and its clock. The heartbeat is 30 s. */
class ReflectorTest {
  private static final String FULL_WATCH = "watch from 10 for 30";

  private final ScriptedSource source = new ScriptedSource();
  private final Catalog catalog = new Catalog();
  private Store store;
  private Reflector reflector;

  ReflectorTest() {
    cache(spec("widgets", List.of(), 1 << 20));
  }

  @Test
  void discoversListsAndThenWatchesAndProbesInTurnWithNoPause() {
    assertThat(store.status().state()).isEqualTo(SyncState.SYNCING);

    assertThat(steps(6)).containsOnly(Duration.ZERO);

    assertThat(source.calls)
        .containsExactly("discover", "list v1", FULL_WATCH, "probe", FULL_WATCH, "probe");
    assertThat(store.status()).isEqualTo(new SyncStatus(SyncState.SYNCED, "", Duration.ZERO));
    assertThat(catalog.serverVersion()).hasToString("{\"major\":\"1\"}");
    assertThat(catalog.find("example.com", "v1", "widgets")).isSameAs(store.resource());
  }

  @Test
  void showsNothingOfAListUntilItsLastPage() {
    source.next(LIST, page(7, "more", "b@6"), page(7, null, "a@5"));

    steps(2);
    assertThat(store.view()).isNull();
    step();

    assertThat(source.calls).endsWith("list v1", "list v1 after more");
    assertThat(objects()).containsExactly("a@5", "b@6");
    assertThat(store.view().version()).isEqualTo(7);
  }

  @Test
  void appliesEventsAndResumesFromTheLastVersion() {
    sync();
    source.next(
        WATCH,
        endsAfter(30, event(ADDED, "b", 11), event(MODIFIED, "b", 12), event(DELETED, "a", 13)));

    steps(3);

    assertThat(objects()).containsExactly("b@12");
    assertThat(source.calls).endsWith("watch from 13 for 30");
    assertThat(store.resource().counters().events.sum()).isEqualTo(3);
  }

  @Test
  void anEventConfirmsTheCache() {
    sync();
    source.next(WATCH, endsAfter(30, event(ADDED, "b", 11)));

    step();

    assertThat(store.status().staleness()).isZero();
  }

  @Test
  void aBookmarkMovesTheVersionButNeitherItNorSilenceConfirms() {
    sync();
    source.next(WATCH, endsAfter(30, event(BOOKMARK, "", 20), event(BOOKMARK, "", 15)));

    step();

    assertThat(store.view().version()).isEqualTo(20);
    assertThat(store.status().staleness()).hasSeconds(30);
  }

  @Test
  void turnsStaleByTimeAloneFiveSecondsAfterAHeartbeatIsDue() {
    sync();

    source.pass(ofSeconds(35));
    assertThat(store.status().state()).isEqualTo(SyncState.SYNCED);
    source.pass(ofMillis(1));
    assertThat(store.status().state()).isEqualTo(SyncState.STALE);
  }

  @Test
  void relistsWhenTheProbeFindsALowerVersion() {
    sync();
    source.next(PROBE, 10L, 9L);

    steps(2);
    assertThat(store.status().state()).isEqualTo(SyncState.SYNCED);
    steps(2);

    assertStale("probe: the apiserver went back from version 10 to 9");
    assertRelists();
  }

  @Test
  void relistsWithoutApplyingAnEventFromThePast() {
    sync();
    source.next(WATCH, endsAfter(1, event(ADDED, "old", 9)));

    step();

    assertStale("watch: the apiserver went back");
    assertRelists();
  }

  @ParameterizedTest
  @CsvSource({"WATCH, 0", "WATCH, 401", "WATCH, 500", "PROBE, 0", "PROBE, 503"})
  void aFailureLeavesTheSnapshotStaleAndLeadsToARelist(ScriptedSource.Call call, int code) {
    sync();
    source.next(call, failure(code));

    steps(call == WATCH ? 1 : 2);

    assertStale("failed with " + code);
    assertThat(store.resource().counters().errors.sum()).isOne();
    assertThat(store.resource().lastFailure().reason()).isEqualTo("failed with " + code);
    assertRelists();
  }

  @Test
  void anExpiredWatchIsRoutineAndNoError() {
    sync();
    source.next(WATCH, failure(410));

    step();

    assertThat(store.status().state()).isEqualTo(SyncState.SYNCED);
    assertThat(store.resource().counters().errors.sum()).isZero();
    assertRelists();
  }

  @ParameterizedTest
  @CsvSource({"WATCH, watch from 10 for 23", "PROBE, watch from 10 for 3"})
  void waitsOutA429AndWatchesAgainWithNoRelist(ScriptedSource.Call call, String next) {
    sync();
    source.next(call, throttled(7));

    assertThat(steps(call == WATCH ? 1 : 2)).last().isEqualTo(ofSeconds(7));
    step();

    assertThat(source.calls).endsWith(next).doesNotContain("discover");
  }

  @Test
  void waitsAtMostTwoMinutesHoweverLongItIsAskedTo() {
    source.next(LIST, throttled(86_400));

    assertThat(steps(2)).last().isEqualTo(Duration.ofMinutes(2));
  }

  @ParameterizedTest
  @CsvSource({
    "0, SYNCING",
    "410, SYNCING",
    "429, SYNCING",
    "503, SYNCING",
    "400, FAILED",
    "401, FAILED",
    "403, FAILED"
  })
  void withNoSnapshotOnlyAFailureThatWillNotPassIsFailed(int code, SyncState state) {
    source.next(LIST, failure(code));

    steps(2);

    assertThat(store.status()).isEqualTo(new SyncStatus(state, "failed with " + code, null));
    assertRelists();
  }

  @Test
  void pausesDoubleUpToThirtySecondsAndStartAfreshOnlyAfterAProbe() {
    for (long ceiling : new long[] {500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000}) {
      source.next(VERSION, failure(0));
      assertThat(step()).isBetween(ofMillis(ceiling / 2), ofMillis(ceiling));
    }
    sync();
    source.next(WATCH, failure(0));
    assertThat(step()).as("a list alone proves little").isGreaterThanOrEqualTo(ofSeconds(15));

    steps(4);
    source.next(WATCH, failure(0));
    assertThat(step()).isBetween(ofMillis(250), ofMillis(500));
  }

  @Test
  void asksFiveMoreTimesForAThrottledPageAndThenListsFromTheStart() {
    source.next(LIST, page(7, "more", "a@5"));
    source.next(LIST, Collections.nCopies(6, throttled(2)).toArray());
    steps(2);

    assertThat(steps(5)).containsOnly(ofSeconds(2));
    assertThat(store.resource().counters().errors.sum()).isZero();
    step();

    assertThat(source.calls).filteredOn("list v1 after more"::equals).hasSize(6);
    assertRelists();
  }

  @Test
  void forgetsThePagesOfAListWhoseTokenHasExpired() {
    source.next(LIST, page(7, "more", "ghost@5"), failure(410));

    steps(3);

    assertRelists();
  }

  @Test
  void givesEachListAfterABrokenOneLongerUpToTheApiserversOwnLimit() {
    source.next(LIST, failure(503), failure(0), failure(0));

    steps(8);
    source.next(WATCH, failure(0));
    steps(3);

    assertThat(source.listTimeouts)
        .map(Duration::toSeconds)
        .containsExactly(35L, 35L, 65L, 65L, 35L);
  }

  @Test
  void refusesAListThatHasOneObjectTwice() {
    sync();
    source.next(WATCH, failure(410));
    source.next(LIST, page(20, null, "b@11", "b@12"));

    steps(3);

    assertStale("list: the list has one object twice");
  }

  @Test
  void afterAnEarlyEndChecksTheTypeAndWatchesForTheRestOfTheHeartbeat() {
    sync();
    source.next(WATCH, endsAfter(10));

    assertThat(step()).isBetween(ofMillis(250), ofMillis(500));
    step();

    assertThat(source.calls).containsExactly(FULL_WATCH, "discover", "watch from 10 for 20");
  }

  @Test
  void aWatchThatEndsASecondShortIsOnTime() {
    sync();
    source.next(WATCH, endsAfter(29));

    steps(2);

    assertThat(source.calls).containsExactly(FULL_WATCH, "probe");
  }

  @Test
  void relistsWhenAnEarlyEndCameOfAnEditedCrd() {
    sync();
    source.next(WATCH, endsAfter(1));
    source.next(DISCOVER, ScriptedSource.type("v2", true), ScriptedSource.type("v2", true));

    steps(3);

    assertThat(source.calls).endsWith("list v2");
    assertThat(store.view().type().version()).isEqualTo("v2");
  }

  @Test
  void relistsAfterThreeEarlyEndsCountedFromTheLastEvent() {
    sync();
    source.next(WATCH, endsAfter(0), endsAfter(0), endsAfter(0, event(MODIFIED, "a", 10)));
    source.next(WATCH, endsAfter(0, event(BOOKMARK, "", 10)), endsAfter(0));

    steps(4);
    assertThat(store.status().state()).isEqualTo(SyncState.SYNCED);
    step();

    assertThat(store.status().reason()).isEqualTo("watch: it keeps ending early");
    assertRelists();
  }

  @Test
  void dropsTheSnapshotOnlyAtTheThirdNotFoundInARow() {
    sync();
    source.next(WATCH, failure(404));
    source.next(LIST, failure(404), failure(503), failure(404), failure(404), failure(404));

    assertThat(steps(3)).containsExactly(ofSeconds(1), Duration.ZERO, ofSeconds(1));
    steps(6);
    assertStale("404");
    steps(2);

    assertThat(store.view()).isNull();
    assertThat(store.status().toString()).startsWith("absent: ").contains("is its CRD installed?");
    assertRelists();
  }

  @Test
  void aResourceThatDiscoveryNeverListsIsAbsent() {
    source.next(DISCOVER, UNLISTED, UNLISTED, UNLISTED);

    steps(2);
    assertThat(store.status().state()).isEqualTo(SyncState.SYNCING);
    step();

    assertThat(store.status().state()).isEqualTo(SyncState.ABSENT);
    assertThat(source.calls).containsOnly("discover");
  }

  @Test
  void listsTheKnownTypeWhileDiscoveryIsIncomplete() {
    sync();
    source.next(WATCH, failure(0));
    source.next(DISCOVER, UNLISTED);
    step();

    assertRelists();
  }

  @Test
  void makesNoListWhileWatchesAreForbidden() {
    sync();
    source.next(WATCH, failure(403));
    source.next(TRY_WATCH, failure(403), failure(403));

    steps(3);
    assertStale("403");
    assertThat(source.calls).doesNotContain("list v1");
    steps(2);

    assertThat(source.calls).endsWith("try watch", "list v1");
    assertThat(store.status().state()).isEqualTo(SyncState.SYNCED);
  }

  @Test
  void aForbiddenListIsNotMistakenForAForbiddenWatch() {
    sync();
    source.next(WATCH, failure(0));
    source.next(LIST, failure(403));

    steps(3);

    assertRelists();
  }

  @Test
  void failsWhenAnotherNameMeansTheSameResource() {
    CachedResource other = new CachedResource(spec("other", List.of(), 1), source);
    catalog.replace(List.of(other, store.resource()));
    catalog.assign(other, ScriptedSource.WIDGETS);

    step();

    assertThat(store.status().toString())
        .startsWith("failed: ")
        .contains("skim.resources.other.resource both mean");
  }

  @Test
  void failsWhenAClusterScopedResourceIsGivenNamespaces() {
    cache(spec("widgets", List.of("default"), 1 << 20));
    source.next(DISCOVER, ScriptedSource.type("v1", false));

    step();

    assertThat(store.status().toString())
        .startsWith("failed: ")
        .contains("remove skim.resources.widgets.namespaces");
  }

  @Test
  void anEventPastMaxBytesIsNotAppliedAndLeadsToARelist() {
    cache(spec("widgets", List.of(), 200));
    sync();
    source.next(WATCH, endsAfter(1, event(ADDED, "b", 11)));

    step();

    assertStale("over skim.resources.widgets.max-bytes");
    assertRelists();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aListThatFailsGivesItsPartOfMaxBytesBackToOtherNamespaces(boolean overBudget) {
    cache(spec("widgets", List.of("default", "other"), 200));
    source.next(LIST, page(7, "more", "a@5"), overBudget ? page(7, null, "b@6") : failure(400));
    steps(3);
    assertThat(store.status().state()).isEqualTo(SyncState.FAILED);

    reflect(store.resource().stores().get(1));

    assertRelists();
  }

  @Test
  void aBugOfOursIsReportedAndSurvived() {
    source.next(LIST, new IllegalStateException("a scripted bug"));

    steps(2);

    assertThat(store.status())
        .hasToString("failed: internal error: java.lang.IllegalStateException");
    assertRelists();
  }

  private void assertStale(String reason) {
    assertThat(store.status().state()).isEqualTo(SyncState.STALE);
    assertThat(store.status().reason()).contains(reason);
    assertThat(objects()).containsExactly("a@5");
  }

  /** The next two steps discover and list from the start, and end with the healthy content. */
  private void assertRelists() {
    source.calls.clear();
    steps(2);
    assertThat(source.calls).containsExactly("discover", "list v1");
    assertThat(store.status().state()).isEqualTo(SyncState.SYNCED);
    assertThat(objects()).containsExactly("a@5");
  }

  private void sync() {
    steps(2);
    source.calls.clear();
  }

  /** Takes a step, and lets its pause pass. */
  @CanIgnoreReturnValue
  private Duration step() {
    Duration pause = reflector.step();
    source.pass(pause);
    return pause;
  }

  @CanIgnoreReturnValue
  private List<Duration> steps(int count) {
    return Stream.generate(this::step).limit(count).toList();
  }

  private List<String> objects() {
    List<String> objects = new ArrayList<>();
    Filter all = new Filter(null, LabelSelector.EVERYTHING, FieldSelector.EVERYTHING);
    for (StoredObject object : new Selection(List.of(store.view()), all, null)) {
      objects.add(object.name() + "@" + ObjectMeta.version(object.json()).text());
    }
    return objects;
  }

  private void cache(ResourceSpec spec) {
    CachedResource resource = new CachedResource(spec, source);
    catalog.replace(List.of(resource));
    reflect(resource.stores().get(0));
  }

  private void reflect(Store next) {
    store = next;
    reflector = new Reflector(source, new StoreWriter(catalog, store), source);
  }

  private static ResourceSpec spec(String name, List<String> namespaces, long maxBytes) {
    return new ResourceSpec(
        name,
        ResourceName.parse("widgets.example.com"),
        namespaces,
        "",
        "",
        new Retention(List.of(), List.of(), true),
        List.of(),
        false,
        false,
        null,
        maxBytes,
        ofSeconds(30));
  }

  private static ScriptedSource.Emitted event(EventType type, String name, long version) {
    return new ScriptedSource.Emitted(type, name, version);
  }

  private static UpstreamException failure(int code) {
    return new UpstreamException(code, "failed with " + code);
  }

  private static UpstreamException throttled(int seconds) {
    return UpstreamException.refused("scripted", 429, JsonValue.MISSING, "" + seconds);
  }
}
