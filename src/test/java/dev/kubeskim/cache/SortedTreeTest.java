package dev.kubeskim.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SortedTreeTest {
  private record Entry(int key, int value) {}

  private static final Comparator<Entry> ORDER = Comparator.comparingInt(Entry::key);
  private static final int KEYS = 3000;

  private final NavigableMap<Integer, Entry> model = new TreeMap<>();
  private final Random random = new Random(1);

  /** The sizes lie on both sides of a full leaf and of a full branch. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 32, 33, 1024, 1025})
  void behavesLikeATreeMapAsItGrowsAndEmpties(int size) {
    SortedTree<Entry> tree = filled(size);
    for (int step = 0; step < 5000; step++) {
      Entry entry = new Entry(random.nextInt(KEYS), step);
      if (random.nextInt(4) == 0) {
        tree = tree.without(entry, ORDER);
        model.remove(entry.key());
      } else {
        // What is given as its equal may be in the tree, or be only a copy.
        Entry equal = random.nextBoolean() ? model.get(entry.key()) : new Entry(entry.key(), -1);
        tree = tree.with(entry, equal, ORDER);
        model.put(entry.key(), entry);
      }
      assertLikeTheModel(tree);
    }
    List<Entry> remaining = new ArrayList<>(model.values());
    Collections.shuffle(remaining, random);
    for (Entry entry : remaining) {
      tree = tree.without(entry, ORDER);
      model.remove(entry.key());
      assertLikeTheModel(tree);
    }
    assertThat(tree.with(new Entry(1, 1), null, ORDER)).containsExactly(new Entry(1, 1));
  }

  @Test
  void aWriteLeavesEarlierTreesAsTheyWere() {
    SortedTree<Entry> earlier = filled(1025);

    SortedTree<Entry> later = earlier;
    for (int key = 0; key < KEYS; key++) {
      Entry entry = new Entry(key, -1);
      later = key % 4 == 0 ? later.without(entry, ORDER) : later.with(entry, null, ORDER);
    }

    assertThat(later.size()).isEqualTo(KEYS / 4 * 3);
    assertThat(between(earlier, 0, earlier.size())).isEqualTo(List.copyOf(model.values()));
  }

  @Test
  void leavesThatRemovalsHaveThinnedOutAreMerged() {
    SortedTree<Entry> tree = filled(1024);

    for (Entry entry : model.values()) {
      tree = entry.key() % 64 == 0 ? tree : tree.without(entry, ORDER);
    }

    assertThat(tree).hasSize(32);
    assertThat((Object) tree).hasFieldOrPropertyWithValue("first", null);
  }

  private SortedTree<Entry> filled(int size) {
    IntStream.range(0, size).forEach(i -> model.put(2 * i, new Entry(2 * i, 0)));
    return SortedTree.ofSorted(List.copyOf(model.values()));
  }

  private void assertLikeTheModel(SortedTree<Entry> tree) {
    int key = random.nextInt(KEYS);
    assertThat(tree.size()).isEqualTo(model.size());
    assertThat(tree.find(probe(key))).isEqualTo(model.get(key));
    assertThat(between(tree, tree.countUpTo(probe(key - 200)), tree.countUpTo(probe(key))))
        .isEqualTo(List.copyOf(model.subMap(key - 200, false, key, true).values()));
    assertThat(tree.sumOfFirst(tree.countUpTo(probe(key)), Entry::value))
        .isEqualTo(model.headMap(key, true).values().stream().mapToLong(Entry::value).sum());
  }

  private static ToIntFunction<Entry> probe(int key) {
    return entry -> Integer.compare(entry.key(), key);
  }

  private static List<Entry> between(SortedTree<Entry> tree, int from, int to) {
    List<Entry> entries = new ArrayList<>();
    tree.iterator(from, to).forEachRemaining(entries::add);
    return entries;
  }
}
