package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One replica sees every write. Another, which lists past some, looks for the first's views. */
class RewindTest {
  private static final int STEPS = 60;
  private static final List<String> NAMESPACES = List.of("a", "a-b", "b");
  private static final List<Filter> FILTERS =
      List.of(
          filter(null, "", ""),
          filter("a", "", ""),
          filter(null, "tier=t1", ""),
          filter("a-b", "tier", ""),
          filter(null, "", "metadata.name=n1"),
          filter("b", "", "metadata.name=n2"));

  /** What the apiserver has. */
  private final Map<ObjectKey, String> objects = new HashMap<>();

  private long version = 100;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void undoingGivesTheOldSnapshotOrNothing(boolean skipUnchanged) {
    int found = 0;
    int refused = 0;
    for (int seed = 0; seed < 40; seed++) {
      Random random = new Random(seed);
      objects.clear();
      Store steady = store(skipUnchanged);
      Store gappy = store(skipUnchanged);
      for (int i = 0; i < 60; i++) {
        write(random, List.of());
      }
      list(steady);
      list(gappy);
      List<View> past = new ArrayList<>();
      List<Boolean> mustBeFound = new ArrayList<>();
      for (int step = 0; step < STEPS; step++) {
        past.add(steady.view());
        mustBeFound.add(gappy.view().version() == version);
        if (gappy.view().version() == version && random.nextInt(10) > 0) {
          write(random, List.of(steady, gappy));
          continue;
        }
        write(random, List.of(steady));
        if (random.nextBoolean()) {
          list(gappy);
          // It may have taken new versions of objects, and logged nothing of them.
          mustBeFound.replaceAll(seen -> seen && !skipUnchanged);
        }
      }
      list(gappy);
      mustBeFound.replaceAll(seen -> seen && !skipUnchanged);

      for (int step = 0; step < STEPS; step++) {
        for (Filter filter : FILTERS) {
          List<String> expected = selected(List.of(past.get(step)), filter);
          List<String> rewound = rewound(gappy, past.get(step), filter);
          String where = "seed %s, step %s, %s".formatted(seed, step, filter);
          assertThat(rewound(steady, past.get(step), filter)).as(where).isEqualTo(expected);
          if (rewound != null || mustBeFound.get(step)) {
            assertThat(rewound).as(where).isEqualTo(expected);
            found++;
          } else {
            refused++;
          }
        }
      }
    }
    assertThat(List.of(found, refused)).allMatch(count -> count > 100);
  }

  @Test
  void aReplicaThatListedLaterFindsWhatHadNotChangedByThen() {
    Store early = store(false);
    Store late = store(false);
    Random random = new Random(1);
    put(new ObjectKey("a", "n0"), 0, List.of());
    list(early);
    version += 50;
    list(late);
    for (int i = 0; i < 10; i++) {
      write(random, List.of(late));
    }

    assertThat(rewound(late, early.view(), FILTERS.get(0))).containsExactly(only(early));
  }

  @Test
  void aVersionWithTwoContentsGivesTheOneThatWasRead() {
    Store store = store(false);
    put(new ObjectKey("a", "n0"), 0, List.of());
    put(new ObjectKey("b", "n0"), 0, List.of());
    list(store);
    View both = store.view();
    store.cover(Coverage.of(Set.of("a"), Map.of()), List.of());
    View one = store.view();
    put(new ObjectKey("a", "n1"), 0, List.of(store));

    assertThat(one.version()).isEqualTo(both.version());
    assertThat(rewound(store, both, FILTERS.get(0)))
        .hasSize(2)
        .anyMatch(json -> json.contains("\"b\""));
    assertThat(rewound(store, one, FILTERS.get(0))).hasSize(1);
  }

  private static String only(Store store) {
    return selected(List.of(store.view()), FILTERS.get(0)).get(0);
  }

  private static @Nullable List<String> rewound(Store store, View wanted, Filter filter) {
    Reach reach = Reach.of(filter, null);
    long checksum = reach.checksum(List.of(wanted));
    Rewind.Result result = Rewind.to(List.of(store.view()), reach, wanted.version(), checksum);
    return result == null ? null : selected(result.views(), filter);
  }

  private static List<String> selected(List<View> views, Filter filter) {
    List<String> json = new ArrayList<>();
    new Selection(views, filter, null)
        .forEach(object -> json.add(new String(object.json(), UTF_8)));
    return json;
  }

  /** Half of the updates change only the version, and some versions belong to other resources. */
  private void write(Random random, List<Store> watching) {
    ObjectKey key = new ObjectKey(NAMESPACES.get(random.nextInt(3)), "n" + random.nextInt(20));
    switch (random.nextInt(8)) {
      case 0 -> {
        version++;
        watching.forEach(store -> store.advance(version));
      }
      case 1 -> {
        version++;
        objects.remove(key);
        watching.forEach(store -> store.delete(key, version));
      }
      default -> put(key, random.nextInt(2), watching);
    }
  }

  private void put(ObjectKey key, int tier, List<Store> watching) {
    String json =
        """
        {"metadata":{"name":"%s","namespace":"%s","resourceVersion":"%s","labels":{"tier":"t%s"}}}"""
            .formatted(key.name(), key.namespace(), ++version, tier);
    objects.put(key, json);
    watching.forEach(store -> store.put(stored(store, json), version));
  }

  private void list(Store store) {
    Relist relist = new Relist(store);
    objects.values().forEach(json -> relist.add(stored(store, json)));
    relist.commit(Widgets.TYPE, version, false, null);
  }

  private static StoredObject stored(Store store, String json) {
    return store.resource().transform().apply(Widgets.TYPE, json.getBytes(UTF_8));
  }

  private static Store store(boolean skipUnchanged) {
    ResourceSpec spec = Widgets.spec("", skipUnchanged, 64 << 20);
    return new CachedResource(spec, Ticker.systemTicker()).stores().get(0);
  }

  private static Filter filter(@Nullable String namespace, String labels, String fields) {
    return new Filter(namespace, LabelSelector.parse(labels), FieldSelector.parse(fields));
  }
}
