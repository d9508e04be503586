package dev.kubeskim.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.Widgets;
import dev.kubeskim.meta.ObjectKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** Random writes to a few objects, and replicas that saw some of them and listed past the rest. */
final class History {
  static final int STEPS = 14;

  private static final List<String> NAMES = List.of("a", "b", "c", "d");

  /** An object. No watcher asks for the noise, and a write may change nothing but the version. */
  record Widget(String name, long uid, long version, boolean web, int size, int noise) {
    String json() {
      return """
          {"metadata":{"name":"%s","namespace":"default","uid":"%s","resourceVersion":"%s",\
          "labels":{"tier":"%s"}},"spec":{"size":%s,"noise":%s}}"""
          .formatted(name, uid, version, web ? "web" : "db", size, noise);
    }
  }

  /** A replica saw step {@code from}, and next listed at step {@code to}. */
  record Gap(int from, int to) {}

  private final List<Map<String, Widget>> states = new ArrayList<>();

  History(Random random) {
    Map<String, Widget> state = new TreeMap<>();
    for (String name : NAMES) {
      long version = version(0) - state.size();
      state.put(name, new Widget(name, version, version, random.nextInt(4) > 0, 0, 0));
    }
    states.add(state);
    for (int step = 1; step <= STEPS; step++) {
      state = new TreeMap<>(state);
      write(state, random, version(step));
      states.add(state);
    }
  }

  private static void write(Map<String, Widget> state, Random random, long version) {
    String name = NAMES.get(random.nextInt(NAMES.size()));
    Widget old = state.get(name);
    int what = random.nextInt(12);
    if (what == 0) {
      return; // The version belongs to another resource.
    }
    if (old == null) {
      state.put(name, new Widget(name, version, version, random.nextBoolean(), 0, 0));
    } else if (what <= 2) {
      state.remove(name);
    } else {
      boolean web = old.web() ^ (what <= 6);
      int size = old.size() ^ (what == 7 || what == 8 ? 1 : 0);
      int noise = old.noise() ^ (what == 9 ? 1 : 0);
      state.put(name, new Widget(name, old.uid(), version, web, size, noise));
    }
  }

  static long version(int step) {
    return 100L + step;
  }

  /** The objects after a step: all, or those that a selector for the web tier matches. */
  Map<String, Widget> state(int step, boolean webOnly) {
    Map<String, Widget> state = new TreeMap<>(states.get(step));
    state.values().removeIf(widget -> webOnly && !widget.web());
    return state;
  }

  /** A store that has been through the whole history, with gaps that are in order. */
  Store replica(ResourceSpec spec, List<Gap> gaps) {
    Store store = new CachedResource(spec, Ticker.systemTicker()).stores().get(0);
    list(store, 0);
    int step = 0;
    for (Gap gap : gaps) {
      while (step < gap.from()) {
        follow(store, ++step);
      }
      step = gap.to();
      list(store, step);
    }
    while (step < STEPS) {
      follow(store, ++step);
    }
    return store;
  }

  private void list(Store store, int step) {
    Relist relist = new Relist(store);
    held(store, step).values().forEach(widget -> relist.add(stored(store, widget)));
    relist.commit(Widgets.TYPE, version(step), false, null);
  }

  private void follow(Store store, int step) {
    Map<String, Widget> before = held(store, step - 1);
    Map<String, Widget> after = held(store, step);
    for (String name : NAMES) {
      Widget widget = after.get(name);
      if (widget == null && before.containsKey(name)) {
        store.delete(new ObjectKey("default", name), version(step));
      } else if (widget != null && !widget.equals(before.get(name))) {
        store.put(stored(store, widget), version(step));
      }
    }
    store.advance(version(step));
  }

  private Map<String, Widget> held(Store store, int step) {
    return state(step, !store.resource().spec().labelSelector().isEmpty());
  }

  private static StoredObject stored(Store store, Widget widget) {
    return store.resource().transform().apply(Widgets.TYPE, widget.json().getBytes(UTF_8));
  }
}
