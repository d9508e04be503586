package dev.kubeskim.cache;

import static dev.kubeskim.memory.MemoryBudget.STORE;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.kubeskim.cache.Shortage.Cause;
import dev.kubeskim.meta.ObjectKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The pool is 18 MiB. */
class ObjectPoolTest extends PoolFixture {
  private final Store large = store("large");
  private final Store small = store("small");

  @Test
  void twelveMibOfOrdinaryObjectsFitAndCanAllChangeInARelist() {
    list(large, 20_000, 450);
    list(large, 20_000, 450);

    assertThat(large.view().snapshot().bytes()).isGreaterThan(12 * MIB);
    assertThat(pool.gathered()).isZero();
    assertThat(clients.used()).isZero();
  }

  @Test
  void oneOfManyResourcesMayTakeMostOfThePool() {
    IntStream.range(0, 200).forEach(i -> list(store("other-" + i), 10, 1000));
    list(small, 0);

    put(small, "big", 70_000);
    list(large, 11);

    assertThat(small.view().snapshot().get("null", "big")).isNotNull();
    assertThat(large.resource().maxBytes()).isBetween(11L * MIB, 12L * MIB);
  }

  @Test
  void theLargestStopsWhenASmallOneFillsThePool() {
    list(large, 14);
    list(small, 3);

    put(small, "last", 1_500_000);
    runWriters();

    assertThat(small.status().state()).isEqualTo(SyncState.SYNCED);
    assertThat(large.view()).isNull();
    assertThat(pool.used()).isEqualTo(2 * STORE + small.view().snapshot().heapBytes());
    assertThat(large.status())
        .hasToString(
            """
            failed: the memory pool of 18.0 MiB is full, and others hold 4.4 MiB of it: \
            this resource needs 14.0 MiB of heap for 224 objects with 13.9 MiB of JSON, whose heaviest \
            fields are "spec.data" 13.9 MiB, "metadata.labels" 10.3 KiB, "apiVersion" 6.6 KiB. \
            Trim it with skim.resources.large.keep, or raise the memory limit to 228Mi (a heap of \
            79 MiB)""");
  }

  @Test
  void aListThatCannotFitIsMeasuredWithoutBeingHeldAndStopsNoOther() {
    list(small, 10);
    Relist relist = new Relist(large);
    for (int i = 0; i < 640; i++) {
      relist.add(object(large, "object-" + i, 65_000));
      assertThat(pool.gathered()).isLessThanOrEqualTo(i < 320 ? pool.size() + MIB : 0);
    }

    assertRefused(() -> relist.commit(Widgets.TYPE, version, false, null));

    runWriters();
    assertThat(small.view()).isNotNull();
    Need need = large.resource().shortage().need();
    assertThat(need.objects()).isEqualTo(640);
    assertThat(need.heapBytes()).isCloseTo(40L * MIB, withinPercentage(1));
    assertThat(large.resource().fieldWeights().fields().get(0).path()).isEqualTo("spec.data");
  }

  @Test
  void measuringEndsForAListThatIsOutOfAllProportion() {
    Relist relist = new Relist(large);
    StoredObject object = object(large, "again", MIB);

    assertRefused(() -> IntStream.range(0, 300).forEach(i -> relist.add(object)));

    assertThat(large.status().reason()).contains("needs at least 288.");
  }

  @Test
  void aResourceWithinItsMaxBytesIsSpared() {
    Store limited = resource("limited", 11L * MIB, 0).stores().get(0);
    list(limited, 10);

    assertRefused(() -> list(small, 9));

    runWriters();
    assertThat(limited.view()).isNotNull();
  }

  @Test
  void aMaxBytesThatThePoolCannotHonourSparesNothing() {
    Store limited = resource("limited", 1024L * MIB, 0).stores().get(0);
    list(limited, 17);

    list(small, 2);

    runWriters();
    assertThat(limited.resource().shortage().cause()).isEqualTo(Cause.POOL);
    assertRefused(() -> list(limited, 30));
  }

  @Test
  void maxBytesLeavesTheLastContentAndSaysWhatItWouldTake() {
    Store limited = resource("limited", 100_000L, 0).stores().get(0);
    list(limited, 1, 65_000);

    assertRefused(() -> put(limited, "second", 65_000));

    assertThat(limited.view().snapshot().size()).isOne();
    assertThat(limited.status().toString())
        .startsWith("stale: ")
        .contains("skim.resources.limited.max-bytes (100000 bytes): it needs 130", "spec.data");
  }

  @Test
  void aStoppedResourceComesBackOnlyWhenItFitsIntoWhatIsFree() {
    list(large, 10);
    list(small, 9);
    runWriters();
    list(small, 15);

    for (int second = 0; second < 3600; second++) {
      pass(ofSeconds(1));
      if (!large.waitsForMemory()) {
        assertRefused(() -> list(large, 10));
        runWriters();
      }
    }
    assertThat(small.view()).isNotNull();
    assertThat(large.waitsForMemory()).isTrue();
    list(small, 7);

    assertThat(large.waitsForMemory()).isFalse();
    assertThat(large.status().state()).isEqualTo(SyncState.SYNCING);
    list(large, 10);
    assertThat(large.resource().shortage()).isNull();
  }

  @Test
  void listsInVainComeLaterAndLaterAndLargeOnesLaterStill() {
    Store limited = resource("limited", 1000L, 0).stores().get(0);

    assertThat(pausesBetweenLists(large, 320)).containsExactly(80, 160, 320, 600, 600);
    assertThat(pausesBetweenLists(limited, 1)).containsExactly(1, 2, 4, 8, 16);
  }

  @Test
  void aListThatBreaksOffWhileItIsMeasuredIsPacedToo() {
    Relist relist = new Relist(large);
    IntStream.range(0, 20).forEach(i -> relist.add(object(large, "object-" + i, MIB)));

    relist.abort();

    pass(ofSeconds(80));
    assertThat(large.waitsForMemory()).isTrue();
    pass(ofSeconds(1));
    assertThat(large.waitsForMemory()).isFalse();
  }

  private List<Integer> pausesBetweenLists(Store store, int objects) {
    List<Integer> pauses = new ArrayList<>();
    while (pauses.size() < 5) {
      assertRefused(() -> list(store, objects, 65_000));
      int seconds = 0;
      for (; store.waitsForMemory(); seconds++) {
        pass(ofSeconds(1));
      }
      pauses.add(seconds);
    }
    return pauses;
  }

  @Test
  void aResourceThatHasShrunkIsMeasuredAndThenListed() {
    assertRefused(() -> list(large, 20));
    pass(ofSeconds(100));

    assertThat(large.waitsForMemory()).isFalse();
    assertRefused(() -> list(large, 5));
    assertThat(large.waitsForMemory()).isFalse();
    list(large, 5);
  }

  @Test
  void aResourceStopsInAllItsNamespacesAndSumsThemUp() {
    CachedResource resource = resource("spread", null, 4);
    List<Store> stores = resource.stores();
    list(stores.get(0), 7);
    list(stores.get(1), 7);

    assertRefused(() -> list(stores.get(2), 7));
    runWriters();

    assertThat(pool.used()).isEqualTo(6 * STORE);
    assertThat(stores.get(3).status().toString()).startsWith("failed").contains("at least 21.0");
    assertThat(stores).map(Store::waitsForMemory).containsExactly(true, true, true, false);
    assertRefused(() -> list(stores.get(3), 7));
    assertThat(stores.get(0).status().reason()).contains("of heap for 448 objects");
    assertThat(warnings).hasSize(2).last().asString().contains("448 objects");
  }

  @Test
  void aStoppedResourceIsNotServedFromItsEmptyOptionalNamespaces() {
    CachedResource resource = resource("spread", null, 2, true);
    list(resource.stores().get(0), 0);

    assertRefused(() -> list(resource.stores().get(1), 20));
    runWriters();

    assertThat(resource.attendance().leftOut()).isEmpty();
    assertThat(resource.status().state()).isEqualTo(SyncState.FAILED);
    assertThat(resource.isReady(true)).isFalse();
  }

  @Test
  void aStoppedReplacementComesBackWhenItFitsInItsPredecessorsPlace() {
    list(large, 8);
    list(small, 7);
    Store successor = store("renamed");
    successor.resource().follow(large.resource());
    assertRefused(() -> list(successor, 12));

    list(small, 1);
    pass(ofSeconds(3));

    assertThat(successor.waitsForMemory()).isFalse();
    list(successor, 12);
  }

  @Test
  void emptyStoresTakeOfThePoolAndCountInTheLimitThatIsNamed() {
    resource("spread", null, 640);

    assertRefused(() -> list(large, 9));

    assertThat(large.status().reason()).contains("others hold 10.0 MiB", "a heap of 81 MiB");
  }

  @Test
  void aResourceWithMoreStoresThanFitIsRefusedBeforeTheyAreMade() {
    CachedResource resource = resource("spread", null, 2000, true);

    assertThat(resource.storesToFill()).isEmpty();
    assertThat(pool.used()).isEqualTo(2 * STORE);
    assertThat(resource.isReady(true)).isFalse();
    assertThat(resource.status().toString())
        .startsWith("failed")
        .contains("needs 31.3 MiB", "skim.resources.spread.namespace-selector", "heap of 122 MiB");
    assertThat(warnings).hasSize(1);
  }

  @Test
  void theStoresOfARebuildCountOnce() {
    CachedResource old = resource("spread", null, 800);

    CachedResource rebuilt = resource("spread", null, 800);
    list(large, 5);

    assertThat(rebuilt.storesToFill()).hasSize(800);
    assertThat(clients.used()).isGreaterThan(8 * MIB);
    old.retire();
    assertThat(clients.used()).isZero();
  }

  @Test
  void aRelistWithNoRoomForTwoCopiesGivesTheOldOneUpAndSucceedsNext() {
    list(large, 14);
    clients.add(14 * MIB);

    assertRefused(() -> list(large, 14));

    assertThat(large.status().state()).isEqualTo(SyncState.SYNCING);
    assertThat(large.waitsForMemory()).isFalse();
    list(large, 14);
    assertThat(large.status().state()).isEqualTo(SyncState.SYNCED);
  }

  @Test
  void aSmallRelistThatALargeOneCrowdsOutKeepsItsContent() {
    list(small, 2);
    list(large, 15);
    clients.add(9 * MIB);
    Relist crowding = new Relist(large);
    IntStream.range(0, 150).forEach(i -> crowding.add(object(large, "object-" + i, 65_000)));
    assertThat(clients.used()).isGreaterThan(14 * MIB);

    assertRefused(() -> list(small, 2));

    assertThat(small.status().state()).isEqualTo(SyncState.STALE);
    crowding.abort();
    assertThat(clients.used()).isEqualTo(9 * MIB);
    list(small, 2);
  }

  @Test
  void aReplacementIsBuiltBesideItsPredecessorAndCountedAgainstTheHeap() {
    list(large, 12);

    Store successor = store("renamed");
    successor.resource().follow(large.resource());
    list(successor, 14);
    put(large, "more", 1000);

    runWriters();
    assertThat(large.view()).isNotNull();
    assertThat(clients.used()).isGreaterThan(4 * MIB);
    large.drop(SyncState.SYNCING, "it was replaced");
    assertThat(clients.used()).isZero();
  }

  @Test
  void contentFromDiskIsCountedAndAFileThatIsTooLargeDelaysNoList() {
    Relist file = new Relist(small);
    file.add(object(small, "one", MIB));
    small.load(Widgets.TYPE, file.toSnapshot(), Coverage.ALL, version, null, 0, null);
    Relist tooLarge = new Relist(large);
    IntStream.range(0, 20).forEach(i -> tooLarge.add(object(large, "object-" + i, MIB)));

    assertRefused(tooLarge::toSnapshot);
    tooLarge.abort();

    assertThat(pool.used()).isCloseTo(2 * STORE + MIB, withinPercentage(1));
    assertThat(pool.gathered()).isZero();
    assertThat(large.waitsForMemory()).isFalse();
  }

  @Test
  void writesComeToTheSameCostAsAListAndADropGivesEverythingBack() {
    Random random = new Random(1);
    list(small, 0);
    for (int i = 0; i < 5000; i++) {
      ObjectKey key = new ObjectKey("ns-" + random.nextInt(200), "name-" + random.nextInt(3));
      String json =
          """
          {"metadata":{"name":"%s","namespace":"%s","resourceVersion":"%d",\
          "labels":{"key-%d":"%d"}},"spec":{"id":%d}}"""
              .formatted(
                  key.name(), key.namespace(), ++version, random.nextInt(99), i % 3, i % 700);
      if (random.nextBoolean()) {
        small.put(parse(small, json), version);
      } else {
        small.delete(key, version);
      }
    }
    Relist same = new Relist(large);
    small.view().snapshot().objects().forEach(same::add);

    assertThat(pool.used()).isEqualTo(2 * STORE + same.toSnapshot().heapBytes());
    assertThat(pool.logs().used()).isPositive();
    small.drop(SyncState.SYNCING, "it was removed");
    List.of(small, large).forEach(store -> store.resource().retire());
    assertThat(List.of(pool.used(), pool.gathered(), pool.logs().used())).containsOnly(0L);
  }

  @Test
  void objectsShareOneCopyOfEachLabelHoweverTheyCame() {
    list(small, 2, 10);
    put(small, "by-watch", 10);
    Relist relist = new Relist(small);
    relist.add(object(small, "by-relist", 10));
    small.view().snapshot().objects().forEach(relist::add);
    Term first = small.view().snapshot().after(null).labels()[0];

    relist.commit(Widgets.TYPE, version, false, null);

    assertThat(small.view().snapshot().objects())
        .hasSize(4)
        .allSatisfy(object -> assertThat(object.labels()[0]).isSameAs(first));
  }

  private static void assertRefused(Runnable write) {
    assertThatExceptionOfType(OverBudgetException.class).isThrownBy(write::run);
  }
}
