package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Crowds;
import dev.kubeskim.testbed.Frames;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The memory for clients is counted by estimates. This fails when they have become too low, as they
 * may with a new version of Vert.x or a new field in a watch stream.
 */
class FootprintIT {
  /** For what the heap gains meanwhile for other reasons, such as classes that are first used. */
  private static final int NOISE_BYTES = 200_000;

  @AutoClose private static final ScriptedWidgets widgets = new ScriptedWidgets();
  private static final String WATCH = widgets.path("a") + "?watch=true&labelSelector=app%3Dweb";
  private static final String TOKEN = "Authorization: Bearer " + "t".repeat(1000);
  @AutoClose private static Skim skim;

  private record Kind(int watchers, Consumer<Crowd> send) {}

  @BeforeAll
  static void start() {
    widgets.put("a", "one", Map.of());
    skim = Skim.on(widgets).tls().javaOpts("-Xmx256m -XX:MarkSweepDeadRatio=0").start();
    try (Crowd first = Crowd.at(skim)) {
      first.send(100, Crowd.get(WATCH)).send(1, Crowd.webSocket(WATCH));
      first.send(1, Frames.start().gets(1, WATCH));
      awaitWatchers(102);
    }
  }

  static List<Named<Kind>> crowds() {
    String paths = WATCH + "&fields=" + Crowds.paths();
    String values =
        widgets.path("a") + "?watch=true&labelSelector=a+in+(" + items(4000, "%d") + ")";
    String choices =
        widgets.path("a") + "?watch=true&fieldSelector=a+in+(" + items(4000, "%d") + ")";
    String search = WATCH + "&fieldSelector=a~" + "x".repeat(30_000);
    return List.of(
        kind("watches", 400, crowd -> crowd.send(400, Crowd.get(WATCH))),
        kind("watches with tokens", 200, crowd -> crowd.send(200, Crowd.get(WATCH, TOKEN))),
        kind(
            "watches that each select another label",
            1000,
            crowd -> IntStream.range(0, 1000).forEach(i -> crowd.send(1, Crowd.get(WATCH + i)))),
        kind("WebSockets", 300, crowd -> crowd.send(300, Crowd.webSocket(WATCH))),
        kind("HTTP/2 connections", 300, crowd -> crowd.send(300, Frames.start().gets(1, WATCH))),
        kind("HTTP/2 streams", 2000, crowd -> crowd.send(2, Frames.start().gets(1000, WATCH))),
        kind("the most paths", 10, crowd -> crowd.send(10, Crowd.get(paths))),
        kind("the most values", 10, crowd -> crowd.send(10, Crowd.get(values))),
        kind("the most values of a field", 10, crowd -> crowd.send(10, Crowd.get(choices))),
        kind("the longest search", 10, crowd -> crowd.send(10, Crowd.get(search))),
        kind(
            "the most headers",
            10,
            crowd -> crowd.send(10, Crowd.get(WATCH, items(5000, "h%d:").split(",", -1)))));
  }

  @ParameterizedTest
  @MethodSource("crowds")
  void aCrowdTakesNoMoreOfTheHeapThanIsCounted(Kind kind) {
    awaitWatchers(0);
    long heap = skim.liveHeap();
    double counted = skim.metric("skim_client_memory_bytes");
    try (Crowd crowd = Crowd.at(skim)) {
      kind.send().accept(crowd);
      awaitWatchers(kind.watchers());

      double moreCounted = skim.metric("skim_client_memory_bytes") - counted;
      long more = skim.liveHeap() - heap;
      assertThat((double) more).isLessThan(moreCounted + NOISE_BYTES);
    }
  }

  private static void awaitWatchers(int count) {
    skim.eventually(() -> assertThat(skim.metric("skim_resource_watchers")).isEqualTo(count));
  }

  private static Named<Kind> kind(String name, int watchers, Consumer<Crowd> send) {
    return named(name, new Kind(watchers, send));
  }

  private static String items(int count, String format) {
    return IntStream.range(0, count).mapToObj(format::formatted).collect(Collectors.joining(","));
  }
}
