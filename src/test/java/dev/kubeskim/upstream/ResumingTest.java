package dev.kubeskim.upstream;

import static dev.kubeskim.meta.EventType.ADDED;
import static dev.kubeskim.meta.EventType.DELETED;
import static dev.kubeskim.upstream.FakeApiserver.Call.FIND;
import static dev.kubeskim.upstream.FakeApiserver.Call.PROBE;
import static dev.kubeskim.upstream.FakeApiserver.Call.VERSION;
import static dev.kubeskim.upstream.FakeApiserver.Call.WATCH;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.Contact;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.upstream.FakeApiserver.Call;
import dev.kubeskim.upstream.FakeApiserver.Ending;
import dev.kubeskim.upstream.FakeApiserver.Event;
import dev.kubeskim.upstream.ListerWatcher.Sample;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A reflector resumes after a gap, unless etcd was restored in it. */
class ResumingTest extends ReflectorFixture {
  @ParameterizedTest
  @CsvSource({"WATCH, 0", "WATCH, 401", "WATCH, 500", "PROBE, 0", "PROBE, 503"})
  void aFailureLeavesTheSnapshotStaleUntilAResumedWatchHasCaughtUp(Call call, int code) {
    sync();
    source.next(call, failure(code));

    steps(call == WATCH ? 1 : 2);

    assertStale("failed with " + code);
    assertThat(store.resource().counters().errors.sum()).isOne();
    assertThat(store.resource().lastFailure().reason()).isEqualTo("failed with " + code);
    etcd.put("a");
    etcd.put("b");
    assertResumes();
  }

  @Test
  void aCutCostsAFewSmallReads() {
    cut();

    assertResumes();

    assertThat(source.calls)
        .containsExactly("discover", "probe", "find a at 10", "count at 10", "watch from 5 for 1");
  }

  @Test
  void resumesWhenTheLastWriteInTheGapIsOutsideTheSelector() {
    useSelector(true);
    cut();
    etcd.putUnselected("outside");
    etcd.writeElsewhere(1);

    assertResumes();

    assertThat(source.calls("watch")).hasSize(1);
  }

  @Test
  void resumesContentFromDisk() {
    startWithContent(ofMinutes(90));
    etcd.put("b");

    steps(2);
    assertThat(store.status().staleness()).hasMinutes(90);

    assertResumes();
    assertThat(store.sync().contact()).isEqualTo(Contact.CAUGHT_UP);
  }

  @Test
  void resumesWhenOurLastWriteIsOlderThanTheWatchCache() {
    source.restart();
    etcd.writeElsewhere(5);
    cut();

    assertResumes();

    assertThat(source.calls("watch")).containsExactly("watch from 5 for 1", "watch from 10 for 1");
  }

  @Test
  void resumesWhenAnObjectCameAndWentBeforeOurList() {
    etcd.put("brief");
    etcd.delete("brief");
    cut();

    assertResumes();
  }

  @Test
  void resumesFromACompactedVersionIfTheNewestObjectsAreUnchanged() {
    cut();
    etcd.put("b");
    source.compactedBelow = etcd.version();

    assertResumes();
  }

  @Test
  void listsButKeepsItsWatchersWhenThatCannotBeTold() {
    cut();
    Object log = store.view().log();
    etcd.put("a");
    source.compactedBelow = etcd.version();

    assertCatchesUp();

    assertThat(source.calls("list")).containsExactly("list v1");
    assertThat(store.view().log()).isSameAs(log);
  }

  @Test
  void aCheckThatFailsIsMadeAgain() {
    cut();
    source.next(FIND, failure(504), failure(0), throttled(1));

    assertResumes();
  }

  @Test
  void waitsForAnUpstreamThatMerelyLags() {
    cut();
    source.next(PROBE, nCopies(4, new Sample(9, 1L, JsonValue.MISSING)).toArray());

    steps(2);
    assertStale("has not reached the cache's version 10");

    assertResumes();
  }

  @Test
  void aLagBeforeAnOutageAndOneAfterItAreNotOneLongLag() {
    cut();
    Sample behind = new Sample(9, 1L, JsonValue.MISSING);
    source.next(PROBE, behind, (Runnable) () -> clock.pass(ofMinutes(1)), failure(0), behind);

    assertResumes();
  }

  @Test
  void listsIfTheCheckCanNeverBeMade() {
    cut();
    source.next(FIND, nCopies(100, failure(500)).toArray());

    assertCatchesUp();

    assertThat(source.calls("find")).as("tries after the cut itself").hasSize(9);
  }

  @Test
  void doesNotPayForAnOutageAgainBeforeTheListThatFollowsIt() {
    cut();
    source.next(VERSION, nCopies(8, failure(0)).toArray());
    etcd.writeElsewhere(1);
    source.restart();
    runUntil(() -> source.calls("watch").size() == 1);

    assertThat(step()).isLessThan(ofSeconds(1));
    assertCatchesUp();
  }

  @Test
  void noticesARestoreDuringALongPauseForThrottling() {
    sync();
    etcd.put("ghost");
    steps(2);
    source.next(WATCH, throttled(60));
    step();

    restore(10);
    etcd.writeElsewhere(20);

    assertNoticesTheRestore();
  }

  @Test
  void takesADeleteThatAnotherKubeSkimSendsAtOurOwnVersion() {
    cut();
    source.next(WATCH, new Event(DELETED, "a", "10"));

    steps(3);

    assertThat(objects()).isEmpty();
  }

  @Test
  void listsOnlyAfterTenWatchesThatLedNowhere() {
    sync();
    source.next(WATCH, nCopies(10, failure(500)).toArray());

    runUntil(() -> !source.calls("list").isEmpty());

    assertThat(source.calls("watch")).hasSize(10);
  }

  @Test
  void neverListsBecauseTheApiserverIsOverloaded() {
    sync();
    IntStream.range(0, 20).forEach(i -> source.next(WATCH, throttled(1), failure(503)));
    step();

    assertResumes();
  }

  @Test
  void anEventFromThePastIsNotApplied() {
    sync();
    source.next(WATCH, new Event(ADDED, "old", "9"));

    step();

    assertStale("watch: the apiserver went back");
    assertThat(objects()).containsExactly("a@5");
    assertNoticesTheRestore();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 20})
  void noticesALostCreateWhetherOrNotNewWritesOvertakeIt(int newWrites) {
    useSelector(true);
    applyAndCut(() -> etcd.put("ghost"));

    restore(10);
    etcd.writeElsewhere(newWrites);

    assertNoticesTheRestore();
  }

  @Test
  void noticesALostDelete() {
    useSelector(true);
    applyAndCut(() -> etcd.delete("a"));

    restore(10);
    etcd.writeElsewhere(20);

    assertNoticesTheRestore();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noticesALostDeleteFromBeforeOurList(boolean selects) {
    useSelector(selects);
    etcd.put("b");
    etcd.delete("a");
    cut();

    restore(11);
    etcd.writeElsewhere(20);

    assertNoticesTheRestore();
  }

  @Test
  void noticesAnotherWriteToTheSameObjectAtTheSameVersion() {
    applyAndCut(() -> etcd.put("a"));

    restore(10);
    etcd.put("a");

    assertNoticesTheRestore();
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "created"})
  void noticesANewWriteBelowOurVersionAlthoughNoneOfOursWasLost(String name) {
    useSelector(true);
    etcd.put("b");
    etcd.put("c");
    etcd.writeElsewhere(10);
    cut();

    restore(15);
    etcd.put(name);
    etcd.writeElsewhere(20);

    assertNoticesTheRestore();
  }

  @Test
  void noticesARestoreToBeforeTheContentFromDisk() {
    etcd.put("ghost");
    startWithContent(ofMinutes(1));

    restore(10);
    etcd.writeElsewhere(20);

    assertNoticesTheRestore();
  }

  static IntStream seeds() {
    return IntStream.range(0, 150);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void endsEqualAfterARandomRestoreAndListsOnlyThen(int seed) {
    Random random = new Random(seed);
    writeAtRandom(random);
    applyAndCut(() -> writeAtRandom(random));
    boolean restores = seed % 3 > 0;
    if (restores) {
      restore(1 + random.nextInt((int) etcd.version()));
    }
    writeAtRandom(random);
    etcd.writeElsewhere(random.nextInt(30));

    assertCatchesUp();

    assertThat(source.calls("list")).hasSizeLessThanOrEqualTo(restores ? 1 : 0);
  }

  private void writeAtRandom(Random random) {
    for (int i = random.nextInt(8); i > 0; i--) {
      String name = "object-" + random.nextInt(5);
      if (random.nextInt(3) == 0 && etcd.objectsAt(etcd.version(), false).containsKey(name)) {
        etcd.delete(name);
      } else {
        etcd.put(name);
      }
      etcd.writeElsewhere(random.nextInt(3));
    }
  }

  private void cut() {
    applyAndCut(() -> {});
  }

  private void applyAndCut(Runnable writes) {
    sync();
    writes.run();
    source.next(WATCH, new Ending(ofSeconds(1), failure(0)));
    step();
    source.calls.clear();
  }

  private void restore(long version) {
    etcd.restore(version);
    source.restart();
  }

  private void assertResumes() {
    assertCatchesUp();
    assertThat(source.calls("list")).isEmpty();
  }

  /** It reads etcd itself, and begins a new change log, which ends clients' watches. */
  private void assertNoticesTheRestore() {
    Object log = store.view().log();
    assertCatchesUp();
    assertThat(source.calls("list")).containsExactly("list v1");
    assertThat(store.view().log()).isNotSameAs(log);
  }
}
