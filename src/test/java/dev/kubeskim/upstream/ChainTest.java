package dev.kubeskim.upstream;

import static dev.kubeskim.meta.EventType.ADDED;
import static dev.kubeskim.meta.EventType.BOOKMARK;
import static dev.kubeskim.meta.EventType.DELETED;
import static dev.kubeskim.upstream.FakeApiserver.Call.LIST;
import static dev.kubeskim.upstream.FakeApiserver.Call.PROBE;
import static dev.kubeskim.upstream.FakeApiserver.Call.WATCH;
import static dev.kubeskim.upstream.FakeApiserver.page;
import static java.time.Duration.ofSeconds;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.ChangeLog;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.upstream.FakeApiserver.Event;
import dev.kubeskim.upstream.ListerWatcher.Sample;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A reflector whose source is a fleet of kube-skims, of which any may answer. */
class ChainTest extends ReflectorFixture {
  private static final UpstreamShape WIDE = UpstreamShape.untold("bookkeeping", "");
  private static final UpstreamShape NARROW = UpstreamShape.untold("bookkeeping,keep", "");

  private UpstreamShape shape = WIDE;
  private Duration staleness = ofSeconds(1);
  private String doubt = "";
  private long content = 1;

  @BeforeEach
  void chain() {
    source.reports = version -> new Report(shape, staleness, doubt, version, content);
  }

  private static Sample at(long version) {
    return new Sample(version, 0L, JsonValue.MISSING);
  }

  private Runnable reshape(UpstreamShape next) {
    return () -> shape = next;
  }

  private ChangeLog log() {
    return store.view().log();
  }

  @Test
  void theUpstreamsStalenessIsAddedAndDoesNotMakeAHealthyChainStale() {
    staleness = ofSeconds(33);
    sync();

    for (int i = 0; i < 8; i++) {
      step();
      assertThat(store.status().staleness()).isBetween(ofSeconds(33), ofSeconds(66));
      assertThat(isSynced()).isTrue();
    }
    assertThat(source.calls).containsOnly("probe", "watch from 10 for 30");
  }

  @Test
  void isStaleForAsLongAsTheUpstreamIs() {
    sync();
    staleness = ofSeconds(500);
    doubt = "the upstream is stale: no answer";
    runFor(ofSeconds(61));

    assertStale("no answer");
    assertThat(store.status().staleness()).isGreaterThanOrEqualTo(ofSeconds(500));
    assertThat(source.calls).contains("disconnect");

    staleness = ofSeconds(1);
    doubt = "";
    runUntil(this::isSynced);
    assertThat(source.calls("list")).isEmpty();
  }

  @Test
  void aProbeFromAReplicaThatLagsIsNoRestore() {
    sync();
    source.next(
        PROBE, (Runnable) () -> content = 2, (Runnable) () -> staleness = ofSeconds(32), at(4));
    steps(2);

    assertThat(isSynced()).isTrue();
    assertThat(store.status().staleness()).isEqualTo(ofSeconds(32));
    assertThat(source.calls).containsExactly("watch from 10 for 30", "probe");
  }

  @Test
  void replicasThatListedAQuietResourceEarlierCauseNoList() {
    sync();
    source.next(PROBE, nCopies(20, at(7)).toArray());
    var behind = new UpstreamException(410, "the cache has not reached resource version 10");
    source.next(WATCH, nCopies(20, new FakeApiserver.Ending(HEARTBEAT, behind)).toArray());
    runFor(HEARTBEAT.multipliedBy(10));

    assertThat(isSynced()).isTrue();
    assertThat(source.calls).containsOnly("probe", "watch from 10 for 30");
  }

  @Test
  void aVersionThatOnlyAnotherReplicaHasIsNotWaitedFor() {
    sync();
    source.next(PROBE, nCopies(20, at(99)).toArray());
    runFor(HEARTBEAT.multipliedBy(10));

    assertThat(isSynced()).isTrue();
    assertThat(source.calls("list")).isEmpty();
    assertThat(source.calls("find")).isEmpty();
  }

  @Test
  void aListBelowOurVersionWithOurContentDisturbsNoWatcher() {
    sync();
    ChangeLog before = log();
    content = 2;
    etcd.restore(7);
    runFor(HEARTBEAT.multipliedBy(10));

    assertThat(source.calls("list")).containsExactly("list v1 whole");
    assertThat(store.view().version()).isEqualTo(10);
    assertThat(log()).isSameAs(before);
    assertThat(isSynced()).isTrue();
  }

  @Test
  void aCurrentUpstreamBelowOurVersionWithOtherContentWasRestored() {
    sync();
    step();
    etcd.restore(7);
    etcd.put("b");
    content = 2;
    runFor(ofSeconds(60));

    assertCatchesUp();
    assertThat(log().lostUpTo()).isEqualTo(10);
  }

  @Test
  void theUpstreamsOwnWordOfARestoreIsTaken() {
    sync();
    etcd.restore(7);
    source.next(WATCH, new UpstreamException(410, "version 10 is from before etcd went back"));
    steps(3);

    assertThat(store.view().version()).isEqualTo(7);
    assertThat(log().lostUpTo()).isEqualTo(10);
  }

  @Test
  void theListOfAReplicaThatLagsIsNotTaken() {
    sync();
    staleness = ofSeconds(100);
    source.next(WATCH, failure(410));
    source.next(LIST, page(4, null));
    steps(3);
    assertThat(objects()).containsExactly("a@5");

    assertCatchesUp();
    assertThat(log().lostUpTo()).isZero();
  }

  @Test
  void keepsItsShapeWhileSomeReplicaHasIt() {
    sync();
    source.next(WATCH, reshape(NARROW), new Event(ADDED, "narrow", "11"), reshape(WIDE));
    steps(3);

    assertThat(objects()).containsExactly("a@5");
    assertThat(source.calls("list")).isEmpty();
    assertThat(isSynced()).isTrue();
  }

  @Test
  void aNewShapeIsListedAndEndsOurOwnWatchesAlthoughNoObjectDiffers() {
    sync();
    ChangeLog before = log();
    long digest = store.resource().shape().digest();
    shape = NARROW;
    runUntil(() -> NARROW.equals(store.view().upstream()));

    assertThat(log()).isNotSameAs(before);
    assertThat(store.fence().holdsBack(10)).isTrue();
    assertThat(store.resource().shape().digest()).isNotEqualTo(digest);
    assertThat(store.resource().shape().upstreams()).containsExactly(NARROW);
  }

  @Test
  void theUpstreamsFenceEndsOurOwnWatchesAlthoughOurShapeIsTheNewOne() {
    sync();
    ChangeLog before = log();
    source.next(WATCH, new UpstreamException(410, "10 may be from a replica with other settings"));
    steps(3);

    assertThat(log()).isNotSameAs(before);
    assertThat(store.fence().holdsBack(10)).isTrue();
  }

  @Test
  void theWordOfARestoreThatWeHaveListedAfterEndsNoWatchOfOurs() {
    theUpstreamsOwnWordOfARestoreIsTaken();
    ChangeLog before = log();
    source.next(WATCH, new UpstreamException(410, "version 7 is from before etcd went back"));
    runUntil(() -> source.calls("list").size() == 2);

    assertThat(log()).isSameAs(before);
  }

  @Test
  void aNamespaceThatJoinedTheUpstreamUnseenIsListed() {
    shape = UpstreamShape.untold("", "namespaceSelector=team");
    sync();
    runFor(HEARTBEAT.multipliedBy(2));
    assertThat(source.calls("list")).isEmpty();

    content = 2;
    runFor(HEARTBEAT.multipliedBy(5));

    assertThat(source.calls("list")).containsExactly("list v1 whole");
  }

  @Test
  void pagesOfTwoShapesAreNotJoined() {
    source.next(LIST, page(10, "next", "wide@1"), reshape(NARROW), page(10, null, "x@2"));

    assertCatchesUp();

    assertThat(source.calls("list"))
        .containsExactly("list v1", "list v1 after next", "list v1 whole");
  }

  @Test
  void noReaderSeesHalfOfADifference() {
    sync();
    List<String> seen = new ArrayList<>();
    store.subscribe(() -> seen.add(store.view().version() + " " + objects()));
    source.next(
        WATCH,
        List.of(
            new Event(DELETED, "a", "010"),
            new Event(ADDED, "b", "011"),
            new Event(ADDED, "c", "012"),
            new Event(BOOKMARK, "", "14")));
    step();

    assertThat(seen).containsExactly("14 [b@11, c@12]");
    assertThat(JsonValue.of(store.view().snapshot().get("default", "b").json()).toString())
        .contains("\"resourceVersion\":\"11\"");
  }

  @Test
  void interimEventsThatNothingEndsAreDroppedForAList() {
    sync();
    source.next(WATCH, new Event(ADDED, "b", "011"));
    step();
    assertThat(objects()).containsExactly("a@5");
    assertThat(store.view().version()).isEqualTo(10);

    steps(2);
    assertThat(source.calls("list")).containsExactly("list v1 whole");
  }

  @Test
  void aNamespaceThatJoinsTheUpstreamIsNoRestoreHoweverOftenItIsSent() {
    shape = UpstreamShape.untold("", "namespaceSelector=team");
    sync();
    ChangeLog before = log();
    List<Event> join = List.of(new Event(ADDED, "old", "3"), new Event(BOOKMARK, "", "10"));
    source.next(WATCH, join, join);
    steps(2);
    long position = store.view().position();
    steps(2);

    assertThat(objects()).containsExactly("a@5", "old@3");
    assertThat(log()).isSameAs(before);
    assertThat(store.view().position()).isEqualTo(position);
    assertThat(source.calls("list")).isEmpty();
  }
}
