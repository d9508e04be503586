package dev.kubeskim.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.cache.ChangeLog;
import dev.kubeskim.cache.Coverage;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.Widgets;
import dev.kubeskim.encode.WatchEvent;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A write wakes the watchers that it concerns. The others skip it, and miss nothing by that. */
class SubscriptionTest {
  private static final ObjectKey OURS = new ObjectKey("shop", "cart");
  private static final ObjectKey THEIRS = new ObjectKey("bank", "vault");
  private static final List<String> LABELS =
      List.of("", "", "tier=web", "tier=db", "tier in (web,db)", "tier!=web", "tier", "!tier");
  private static final List<String> FIELDS =
      List.of(
          "",
          "",
          "metadata.name=n0",
          "metadata.namespace=s1",
          "metadata.name!=n1",
          "spec.size=1",
          "spec.size=0,spec.size=1",
          "spec.none=",
          "metadata.labels.tier=web");

  private final Widgets widgets =
      new Widgets(new Retention(List.of(), List.of(), false), "spec.size");
  private final Store store = widgets.store();

  @BeforeEach
  void list() {
    widgets.list(List.of(widget(OURS, "web", 0), widget(THEIRS, "db", 0)));
  }

  @ParameterizedTest
  @CsvSource({
    "shop, '', ''",
    ", tier=web, ''",
    ", 'tier in (web,cache)', ''",
    ", tier!=db, ''",
    ", '', metadata.name=cart",
    ", '', metadata.namespace=shop"
  })
  void onlyAWriteThatItSelectsWakesAWatcher(String namespace, String labels, String fields) {
    Watcher watcher = new Watcher(filter(namespace, labels, fields), store.view().version());

    widgets.put(widget(THEIRS, "db", 1));
    widgets.delete(THEIRS);
    assertThat(watcher.woken).isFalse();

    widgets.put(widget(OURS, "web", 1));
    assertThat(watcher.woken).isTrue();
    watcher.read();
    assertThat(watcher.events).containsExactly("MODIFIED shop/cart 5");

    watcher.cursor.close();
    widgets.delete(OURS);
    assertThat(watcher.woken).isFalse();
  }

  @Test
  void aWatcherOfAFieldIsWokenWhenAnObjectGainsOrLosesItsValue() {
    Watcher watcher = new Watcher(filter(null, "", "spec.size=7"), store.view().version());

    widgets.put(widget(OURS, "web", 1));
    assertThat(watcher.woken).isFalse();

    for (int size : List.of(7, 8)) {
      widgets.put(widget(OURS, "web", size));
      assertThat(watcher.woken).isTrue();
      watcher.read();
    }
    assertThat(watcher.events).containsExactly("ADDED shop/cart 4", "DELETED shop/cart 5");
  }

  @Test
  void watchersWithOneLabelInCommonAreToldApartByTheirField() {
    List<Watcher> watchers =
        IntStream.range(1, 5)
            .mapToObj(
                i ->
                    new Watcher(
                        filter("shop", "tier=web", "spec.size=" + i), store.view().version()))
            .toList();

    widgets.put(widget(OURS, "web", 3));

    assertThat(watchers).filteredOn(each -> each.woken).containsExactly(watchers.get(2));
  }

  @Test
  void theWriterReadsOnlySoManyFieldsAndFreesThoseThatNobodyWatches() {
    List<Watcher> watchers =
        IntStream.range(0, 9)
            .mapToObj(
                i -> new Watcher(filter(null, "", "spec.f" + i + "=x"), store.view().version()))
            .toList();
    watchers.get(0).cursor.close();
    Watcher later = new Watcher(filter(null, "", "spec.other=x"), store.view().version());

    widgets.put(widget(OURS, "web", 1));

    assertThat(watchers).filteredOn(each -> each.woken).containsExactly(watchers.get(8));
    assertThat(later.woken).isFalse();
  }

  @Test
  void aWatcherOutlastsMoreOfOthersWritesThanTheLogHolds() {
    Watcher watcher = new Watcher(filter(null, "tier=web", ""), store.view().version());
    for (int round = 1; round <= 2; round++) {
      long from = store.view().version();
      while (store.view().positionAfter(from) != ChangeLog.GONE) {
        widgets.put(widget(THEIRS, "db", 0));
      }
      widgets.put(widget(OURS, "web", round));

      watcher.read();

      assertThat(watcher.events)
          .hasSize(round)
          .endsWith("MODIFIED shop/cart " + store.view().version());
    }
  }

  @Test
  void aBookmarkCoversTheWritesThatWereSkipped() {
    Watcher watcher = new Watcher(filter(null, "tier=web", ""), store.view().version());
    widgets.put(widget(THEIRS, "db", 1));

    watcher.read();
    watcher.apply(watcher.cursor.bookmark());

    assertThat(watcher.events).containsExactly("BOOKMARK / 3");
  }

  @Test
  void anyWriteWakesAWatcherThatWaitsForItsVersion() {
    Watcher watcher = new Watcher(filter(null, "tier=web", ""), store.view().version() + 1);

    widgets.put(widget(THEIRS, "db", 1));

    assertThat(watcher.woken).isTrue();
  }

  @Test
  void everyWatcherIsWokenWhenTheCacheIsDropped() {
    Watcher watcher = new Watcher(filter("elsewhere", "", ""), store.view().version());

    store.drop(SyncState.FAILED, "for the test");

    assertThat(watcher.woken).isTrue();
    assertThatThrownBy(watcher::read).hasMessageContaining("the cache was dropped");
  }

  @Test
  void aWatcherIsWokenWhenItsNamespaceLeavesWithNoObjects() {
    Watcher watcher = new Watcher(filter("empty", "", ""), store.view().version());

    store.cover(Coverage.of(Set.of(OURS.namespace(), THEIRS.namespace()), Map.of()), List.of());

    assertThat(watcher.woken).isTrue();
    assertThatThrownBy(watcher.cursor::position).hasMessageContaining("empty has left the cache");
  }

  @Test
  void everyWatcherIsWokenWhenAListBeginsANewLog() {
    Watcher watcher = new Watcher(filter("elsewhere", "", ""), store.view().version());

    new Relist(store).commit(Widgets.TYPE, 1, true, null);

    assertThat(watcher.woken).isTrue();
    assertThatThrownBy(watcher::read).hasMessageContaining("the cache was listed again");
  }

  static IntStream seeds() {
    return IntStream.range(0, 20);
  }

  /**
   * A watcher that resumes from the past reads every entry, so it shows what the events must be.
   */
  @ParameterizedTest
  @MethodSource("seeds")
  void aWatcherThatReadsOnlyWhenWokenGetsEveryEvent(int seed) {
    Random random = new Random(seed);
    List<Watcher> watchers = new ArrayList<>();
    List<Long> versions = new ArrayList<>();
    for (int step = 0; step < 200; step++) {
      versions.add(store.view().version());
      if (step % 5 == 0) {
        String namespace = random.nextInt(3) == 0 ? "s0" : null;
        Filter filter = filter(namespace, any(LABELS, random), any(FIELDS, random));
        Watcher watcher = new Watcher(filter, versions.get(Math.max(0, step - random.nextInt(4))));
        watcher.read();
        watchers.add(watcher);
      }
      change(random);
      watchers.stream().filter(each -> each.woken && random.nextBoolean()).forEach(Watcher::read);
    }
    watchers.stream().filter(each -> each.woken).forEach(Watcher::read);

    assertThat(watchers.stream().mapToInt(each -> each.events.size()).sum()).isGreaterThan(500);
    for (Watcher watcher : watchers) {
      Watcher latecomer = new Watcher(watcher.filter, watcher.from);
      latecomer.read();
      assertThat(watcher.events).as("%s", watcher.filter).isEqualTo(latecomer.events);
    }
  }

  private void change(Random random) {
    int what = random.nextInt(10);
    if (what == 0) {
      Map<ObjectKey, StoredObject> listed = new HashMap<>();
      new Selection(List.of(store.view()), filter(null, "", ""), null)
          .forEach(object -> listed.put(object.key(), object));
      listed.remove(anyKey(random));
      for (int count = 0; count < 2; count++) {
        StoredObject written = anyWidget(random);
        listed.put(written.key(), written);
      }
      widgets.list(listed.values());
    } else if (what <= 2) {
      widgets.delete(anyKey(random));
    } else {
      widgets.put(anyWidget(random));
    }
  }

  private static String any(List<String> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static ObjectKey anyKey(Random random) {
    return new ObjectKey("s" + random.nextInt(3), "n" + random.nextInt(3));
  }

  private StoredObject anyWidget(Random random) {
    return widget(anyKey(random), any(List.of("web", "db", ""), random), random.nextInt(2));
  }

  private StoredObject widget(ObjectKey key, String tier, int size) {
    Map<String, String> labels = tier.isEmpty() ? Map.of() : Map.of("tier", tier);
    return widgets.transform(
        key, Map.of("metadata", Map.of("labels", labels), "spec", Map.of("size", size)));
  }

  private static Filter filter(String namespace, String labels, String fields) {
    return new Filter(namespace, LabelSelector.parse(labels), FieldSelector.parse(fields));
  }

  private final class Watcher {
    final Filter filter;
    final long from;
    final WatchCursor cursor;
    final List<String> events = new ArrayList<>();
    boolean woken;

    Watcher(Filter filter, long from) {
      this.filter = filter;
      this.from = from;
      this.cursor =
          Cursors.resuming(store, filter, List.of(), Long.toString(from), true, () -> woken = true);
      cursor.position();
    }

    void read() {
      woken = false;
      while (cursor.isBehind()) {
        cursor.next().forEach(this::apply);
      }
    }

    void apply(WatchEvent event) {
      JsonValue line = Cursors.line(event);
      JsonValue metadata = line.get("object").get("metadata");
      events.add(
          "%s %s/%s %s"
              .formatted(
                  line.get("type").text(),
                  metadata.get("namespace").text(),
                  metadata.get("name").text(),
                  metadata.get("resourceVersion").text()));
    }
  }
}
