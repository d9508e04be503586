package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.FakeApiserver.Call.DISCOVER;
import static dev.kubeskim.upstream.FakeApiserver.Call.LIST;
import static dev.kubeskim.upstream.FakeApiserver.Call.PROBE;
import static dev.kubeskim.upstream.FakeApiserver.Call.VERSION;
import static dev.kubeskim.upstream.FakeApiserver.Call.WATCH;
import static dev.kubeskim.upstream.FakeApiserver.UNLISTED;
import static dev.kubeskim.upstream.FakeApiserver.endsAfter;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Contact;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.upstream.FakeApiserver.Ending;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The reflector's round, and what it makes of failures. */
class ReflectorTest extends ReflectorFixture {
  private static final String FULL_WATCH = "watch from 10 for 30";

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

  @ParameterizedTest
  @CsvSource({"500, 30", "501, 29", "12000, 18", "45000, 1"})
  void theFirstWatchLastsWhatTheListHasLeftOfTheHeartbeat(long listMillis, int seconds) {
    source.next(LIST, (Runnable) () -> clock.pass(ofMillis(listMillis)));
    sync();

    step();

    assertThat(source.calls).containsExactly("watch from 10 for " + seconds);
  }

  @Test
  void appliesEventsAndWatchesOnFromTheLastVersion() {
    sync();
    etcd.put("b");
    etcd.put("b");
    etcd.delete("a");

    steps(3);

    assertThat(objects()).containsExactly("b@12");
    assertThat(source.calls).endsWith("watch from 13 for 30");
    assertThat(store.resource().counters().events.sum()).isEqualTo(3);
  }

  @Test
  void oneOfManyStoresMovesItsProbesToItsSlotAfterAListAndAgainAfterAGap() {
    // Its slot is 18.54 s into each heartbeat.
    storesBefore = 16;
    reflect(store);
    sync();

    assertThat(steps(4)).map(Duration::toMillis).containsExactly(541L, 0L, 0L, 0L);
    assertThat(source.calls).containsExactly("watch from 10 for 18", "probe", FULL_WATCH, "probe");

    source.next(WATCH, new Ending(ofSeconds(7), failure(0)));
    runFor(ofMinutes(2));
    runUntil(() -> source.calls.get(source.calls.size() - 1).equals("probe"));

    assertThat(Duration.ofNanos(clock.read()).toMillis() % 30_000).isEqualTo(18_541);
  }

  @Test
  void aStoreThatHasEventsDoesNotPauseForItsSlot() {
    storesBefore = 16;
    reflect(store);
    sync();
    etcd.put("b");

    assertThat(steps(3)).containsOnly(Duration.ZERO);
  }

  @Test
  void anAbandonedWatchIsNoErrorAndIsResumedAfterDiscovery() {
    sync();
    CompletableFuture<Duration> watching = reflector.step();

    reflector.abandon();
    steps(2);

    assertThat(watching).isCompletedExceptionally();
    assertThat(source.calls).containsExactly("discover", "probe", "find a at 10", "count at 10");
    assertThat(store.resource().counters().errors.sum()).isZero();
  }

  @Test
  void anExpiredWatchIsRoutineAndNoError() {
    sync();
    source.next(WATCH, failure(410));

    step();

    assertThat(store.status().state()).isEqualTo(SyncState.SYNCED);
    assertThat(store.resource().counters().errors.sum()).isZero();
  }

  @Test
  void waitsOutA429AndWatchesAgain() {
    sync();
    source.next(WATCH, throttled(7));

    assertThat(step()).isEqualTo(ofSeconds(7));
    step();

    assertThat(source.calls).containsExactly(FULL_WATCH, "watch from 10 for 23");
  }

  @Test
  void watchesWhileAThrottledProbeWaits() {
    sync();
    source.next(PROBE, throttled(7));

    assertThat(steps(4)).containsOnly(Duration.ZERO);

    assertThat(source.calls).containsExactly(FULL_WATCH, "probe", "watch from 10 for 8", "probe");
    assertThat(isSynced()).isTrue();
  }

  @Test
  void waitsAtMostTwoMinutesHoweverLongItIsAskedTo() {
    source.next(LIST, throttled(86_400));

    assertThat(steps(2)).last().isEqualTo(ofMinutes(2));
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
    assertCatchesUp();
  }

  @Test
  void pausesDoubleUpToThirtySecondsAndStartAfreshOnlyAfterAWatchThatLasted() {
    for (long ceiling : new long[] {500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000}) {
      source.next(VERSION, failure(0));
      assertThat(step()).isBetween(ofMillis(ceiling / 2), ofMillis(ceiling));
    }
    sync();
    source.next(WATCH, failure(0));
    assertThat(step()).as("a list alone proves little").isGreaterThanOrEqualTo(ofSeconds(15));

    assertCatchesUp();
    source.next(WATCH, new Ending(ofSeconds(10), failure(0)));
    assertThat(step()).isBetween(ofMillis(250), ofMillis(500));
  }

  @Test
  void anEarlyEndIsNoErrorButHasTheTypeAndTheHistoryChecked() {
    sync();
    source.next(WATCH, endsAfter(10));

    assertThat(step()).isBetween(ofMillis(250), ofMillis(500));
    assertThat(isSynced()).isTrue();
    steps(2);

    assertThat(source.calls)
        .containsExactly(FULL_WATCH, "discover", "probe", "find a at 10", "count at 10");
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
    source.next(DISCOVER, FakeApiserver.type("v2", true));

    steps(3);

    assertThat(source.calls).endsWith("list v2");
    assertThat(store.view().type().version()).isEqualTo("v2");
  }

  @Test
  void watchesThatEndAtOnceAreAFailureAndInTheEndLeadToAList() {
    sync();
    source.next(WATCH, nCopies(100, endsAfter(0)).toArray());
    etcd.put("unwatched");

    runUntil(() -> !isSynced());
    assertStale("watch: it keeps ending early");
    assertThat(source.calls("watch")).hasSize(3);

    assertCatchesUp();
    assertThat(source.calls("watch")).hasSize(12);
  }

  @Test
  void dropsTheSnapshotOnlyAtTheThirdNotFoundInARow() {
    sync();
    source.next(WATCH, failure(404));
    source.next(PROBE, failure(404), failure(503), failure(404), failure(404), failure(404));

    assertThat(steps(3)).containsExactly(ofSeconds(1), Duration.ZERO, ofSeconds(1));
    steps(6);
    assertStale("404");
    steps(2);

    assertThat(store.view()).isNull();
    assertThat(store.status().toString()).startsWith("absent: ").contains("is its CRD installed?");
    assertCatchesUp();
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
  void resumesTheKnownTypeWhileDiscoveryIsIncomplete() {
    sync();
    source.next(WATCH, failure(0));
    source.next(DISCOVER, UNLISTED);
    step();

    assertCatchesUp();
    assertThat(source.calls("discover")).hasSize(1);
  }

  @Test
  void neitherListsNorLooksHealthyWhileWatchesAreForbidden() {
    sync();
    source.next(WATCH, nCopies(20, failure(403)).toArray());
    step();

    runUntil(() -> isSynced() || source.calls("watch").size() == 20);

    assertStale("403");
    assertThat(store.sync().contact()).isEqualTo(Contact.REFUSED);
    assertCatchesUp();
    assertThat(source.calls("list")).isEmpty();
  }

  @Test
  void contentFromDiskIsDroppedAfterAHeartbeatOfRefusals() {
    startWithContent(ofMinutes(1));
    source.next(PROBE, nCopies(20, failure(403)).toArray());

    steps(6);
    assertStale("403");
    assertThat(store.sync().contact()).isEqualTo(Contact.UNKNOWN);
    runUntil(() -> store.view() == null);

    assertThat(store.status()).hasToString("failed: failed with 403");
    assertThat(store.sync().contact()).isEqualTo(Contact.REFUSED);
  }

  @ParameterizedTest
  @CsvSource({"0, OUT_OF_REACH", "429, OUT_OF_REACH", "503, OUT_OF_REACH", "401, UNKNOWN"})
  void onlyARunOfFailuresToAnswerProvesTheApiserverOutOfReach(int code, Contact contact) {
    startWithContent(ofMinutes(1));
    source.next(VERSION, failure(code), failure(code), failure(code));

    steps(2);
    assertThat(store.sync().contact()).isEqualTo(Contact.UNKNOWN);
    step();

    assertThat(store.sync().contact()).isEqualTo(contact);
  }

  @Test
  void oneLongSilenceProvesItToo() {
    startWithContent(ofMinutes(1));
    source.next(VERSION, (Runnable) () -> clock.pass(ofSeconds(10)), failure(0));

    step();

    assertThat(store.sync().contact()).isEqualTo(Contact.OUT_OF_REACH);
  }

  @Test
  void failsWhenAnotherNameMeansTheSameResource() {
    CachedResource other = new CachedResource(spec("other", List.of(), 1), clock);
    catalog.replace(List.of(other, store.resource()), List.of(), Membership.NONE);
    catalog.assign(other, FakeApiserver.WIDGETS);

    step();

    assertThat(store.status().toString())
        .startsWith("failed: ")
        .contains("skim.resources.other.resource both mean");
  }

  @Test
  void failsWhenAClusterScopedResourceIsGivenNamespaces() {
    cache(List.of("default"), 1 << 20);
    source.next(DISCOVER, FakeApiserver.type("v1", false));

    step();

    assertThat(store.status().toString())
        .startsWith("failed: ")
        .contains("remove skim.resources.widgets.namespaces");
  }

  @Test
  void anEventPastMaxBytesIsNotAppliedAndLeadsToARelist() {
    cache(List.of(), 200);
    sync();
    etcd.put("b");
    etcd.delete("a");

    step();

    assertStale("over skim.resources.widgets.max-bytes");
    assertThat(objects()).containsExactly("a@5");
    assertCatchesUp();
  }

  @Test
  void aStoreThatStaysOverMaxBytesAsksTheApiserverLessAndLess() {
    cache(List.of(), 1);

    runFor(Duration.ofMinutes(15));

    assertThat(source.calls("list")).hasSizeBetween(8, 10);
    assertThat(source.calls("discover")).hasSizeLessThanOrEqualTo(11);
  }

  @Test
  void aBugOfOursIsReportedAndSurvived() {
    source.next(LIST, new IllegalStateException("a scripted bug"));

    steps(2);

    assertThat(store.status())
        .hasToString("failed: internal error: java.lang.IllegalStateException");
    assertCatchesUp();
  }
}
