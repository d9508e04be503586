package dev.kubeskim.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.Widgets;
import dev.kubeskim.encode.WatchEvent;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.InterimVersion;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.History.Gap;
import dev.kubeskim.request.Column;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A client that is cut off after any event, and resumes on any replica, ends with the true state or
 * gets a 410. The replicas share a random history, and each has its own gaps in it.
 */
class ResumptionTest {
  private static final int SEEDS = 150;

  @ParameterizedTest
  @CsvSource({
    // The cache's selector, skip-unchanged, the watcher's selector, fields
    "'', false, '', false",
    "'', false, tier=web, false",
    "tier=web, false, '', false",
    "'', false, '', true",
    "'', false, tier=web, true",
    "'', true, '', false",
    "'', true, tier=web, false"
  })
  void aClientEndsWithTheTrueStateOrGets410(
      String cacheSelector, boolean skipUnchanged, String selector, boolean fields) {
    ResourceSpec spec = Widgets.spec(cacheSelector, skipUnchanged, 64 << 20);
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      History history = new History(random);
      Map<List<Gap>, Store> replicas = new LinkedHashMap<>();
      gaps(random).forEach(gaps -> replicas.put(gaps, history.replica(spec, gaps)));
      Watcher watcher = new Watcher(spec, selector, fields, seed % 2 == 0);
      new Trial(seed, history, watcher, replicas, new HashMap<>()).run();
    }
  }

  /** No gap, one gap, gaps that begin with it or within it, and two gaps in a row. */
  private static List<List<Gap>> gaps(Random random) {
    int from = random.nextInt(4);
    int to = from + 3 + random.nextInt(History.STEPS - from - 3);
    List<List<Gap>> all = new ArrayList<>();
    all.add(List.of());
    all.add(List.of(new Gap(from, to)));
    all.add(List.of(new Gap(from, History.STEPS)));
    for (int i = 0; i < 3; i++) {
      int within = random.nextInt(from, to);
      all.add(List.of(new Gap(within, random.nextInt(within, History.STEPS) + 1)));
      all.add(List.of(new Gap(within, History.STEPS)));
    }
    int middle = random.nextInt(from + 1, to);
    all.add(List.of(new Gap(0, middle), new Gap(middle, to)));
    return all;
  }

  /** An event as a client reads it. {@code shown} is all of the object that must be up to date. */
  private record Event(String type, String name, String version, String shown) {
    void applyTo(Map<String, String> state) {
      if (type.equals("DELETED")) {
        state.remove(name);
      } else if (!type.equals("BOOKMARK")) {
        state.put(name, shown);
      }
    }
  }

  private record Watcher(ResourceSpec spec, String selector, boolean fields, boolean bookmarks) {
    boolean hasSelector() {
      return !selector.isEmpty() || !spec.labelSelector().isEmpty();
    }

    boolean skips() {
      return fields || spec.skipUnchanged();
    }

    Map<String, String> truth(History history, int step) {
      Map<String, String> truth = new TreeMap<>();
      history
          .state(step, hasSelector())
          .forEach((name, it) -> truth.put(name, shown(JsonValue.of(it.json().getBytes(UTF_8)))));
      return truth;
    }

    private String shown(JsonValue object) {
      JsonValue metadata = object.get("metadata");
      String shown = "uid " + metadata.get("uid").text();
      shown += " size " + object.get("spec").get("size").text();
      if (!fields) {
        shown += " noise " + object.get("spec").get("noise").text();
        shown += " " + metadata.get("labels").get("tier").text();
      }
      return skips()
          ? shown
          : shown + " @" + Long.parseLong(metadata.get("resourceVersion").text());
    }

    /** All the events after a version, or none for a 410. */
    Optional<List<Event>> watch(Store store, String version) {
      Filter filter = new Filter(null, LabelSelector.parse(selector), FieldSelector.EVERYTHING);
      List<Column> columns =
          fields ? List.of(new Column("size", FieldPath.of("spec", "size"), false)) : List.of();
      WatchCursor cursor = Cursors.resuming(store, filter, columns, version, bookmarks, () -> {});
      List<Event> events = new ArrayList<>();
      try {
        cursor.position();
        while (cursor.isBehind()) {
          cursor.next().forEach(event -> events.add(read(event)));
        }
      } catch (StatusException e) {
        assertThat(e.code()).isEqualTo(410);
        return Optional.empty();
      }
      return Optional.of(events);
    }

    private Event read(WatchEvent event) {
      JsonValue line = Cursors.line(event);
      JsonValue metadata = line.get("object").get("metadata");
      return new Event(
          line.get("type").text(),
          metadata.get("name").text(),
          metadata.get("resourceVersion").text(),
          shown(line.get("object")));
    }
  }

  private record Resumption(List<Gap> replica, String version) {}

  private record Trial(
      int seed,
      History history,
      Watcher watcher,
      Map<List<Gap>, Store> replicas,
      Map<Resumption, Optional<List<Event>>> streams) {

    void run() {
      Map<String, String> truth = watcher.truth(history, History.STEPS);
      for (List<Gap> first : replicas.keySet()) {
        List<Event> events = watch(first, "" + History.version(0)).orElseThrow();
        Map<String, String> state = watcher.truth(history, 0);
        long version = 0;
        for (int cut = 0; cut < events.size(); cut++) {
          Event event = events.get(cut);
          assertThat(Long.parseLong(event.version())).isGreaterThanOrEqualTo(version);
          version = Long.parseLong(event.version());
          if (!event.type().equals("BOOKMARK")) {
            assertThat(state.containsKey(event.name())).isEqualTo(!event.type().equals("ADDED"));
          }
          event.applyTo(state);
          resumeEverywhere(first, events.subList(0, cut + 1), state, truth);
        }
        assertThat(state).as("seed %s, uncut on %s: %s", seed, first, events).isEqualTo(truth);
      }
    }

    private void resumeEverywhere(
        List<Gap> first, List<Event> had, Map<String, String> atCut, Map<String, String> truth) {
      String version = had.get(had.size() - 1).version();
      if (!watcher.skips()) {
        assertThat(version).doesNotStartWith("0");
      }
      for (List<Gap> second : replicas.keySet()) {
        Optional<List<Event>> rest = watch(second, version);
        Map<String, String> state = new TreeMap<>(atCut);
        rest.ifPresent(events -> events.forEach(event -> event.applyTo(state)));
        if (!watcher.skips() && watcher.hasSelector()) {
          state
              .keySet()
              .removeIf(name -> !truth.containsKey(name) && leftTwice(name, first, second));
        }
        boolean refused = InterimVersion.is(version) || isInside(second, Long.parseLong(version));
        if (rest.isEmpty() != refused || (!refused && !state.equals(truth))) {
          throw new AssertionError(
              "seed %s: had %s from %s, then %s from %s, and so %s for %s"
                  .formatted(seed, had, first, rest, second, state, truth));
        }
      }
    }

    /** The manual's exception: two replicas' gaps can hide that an object left a second time. */
    private boolean leftTwice(String name, List<Gap> first, List<Gap> second) {
      for (Gap one : first) {
        for (Gap other : second) {
          if (one.from() < other.from()
              && other.from() < one.to()
              && matches(name, one.from())
              && !matches(name, other.from())
              && matches(name, one.to())
              && !matches(name, other.to())) {
            return true;
          }
        }
      }
      return false;
    }

    private boolean matches(String name, int step) {
      return history.state(step, true).containsKey(name);
    }

    private static boolean isInside(List<Gap> gaps, long version) {
      return gaps.stream()
          .anyMatch(
              gap -> History.version(gap.from()) < version && version < History.version(gap.to()));
    }

    private Optional<List<Event>> watch(List<Gap> replica, String version) {
      return streams.computeIfAbsent(
          new Resumption(replica, version), key -> watcher.watch(replicas.get(replica), version));
    }
  }
}
