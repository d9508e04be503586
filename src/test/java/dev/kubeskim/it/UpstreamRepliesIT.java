package dev.kubeskim.it;

import static dev.kubeskim.testbed.Call.LIST;
import static dev.kubeskim.testbed.Call.PROBE;
import static dev.kubeskim.testbed.Call.WATCH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Call;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Exchange;
import dev.kubeskim.testbed.Interposer;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Bad replies in place of a real apiserver's. Each test has a namespace, and so a reflector. */
@Execution(ExecutionMode.CONCURRENT)
@Order(9)
class UpstreamRepliesIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final int MAX_TESTS = 21;
  private static final Script NOTHING = Script.body("");
  private static final Script EXPIRED = Script.errorEvent(410, "Expired");
  private static final Script HTML = Script.body("<html>Sign in to continue</html>");
  private static final Script HALF_A_LIST =
      Script.body("{\"metadata\":{\"resourceVersion\":\"999999999\"},\"items\":[");
  private static final Script THROTTLED =
      Script.status(429, "TooManyRequests").withHeader("Retry-After", "3");

  private static final Queue<String> namespaces = new ConcurrentLinkedQueue<>();
  private static Crd widgets;
  @AutoClose private static Interposer interposer;
  @AutoClose private static Skim skim;

  private final String namespace = cluster.namespace(namespaces.remove());
  private final String path = widgets.path(namespace);
  private final Interposer.Route route = interposer.route(path);
  private JsonNode first;

  @BeforeAll
  static void start() {
    Stream.generate(() -> Scratch.name("replies")).limit(MAX_TESTS).forEach(namespaces::add);
    widgets = cluster.crd().install();
    interposer = Interposer.to(cluster);
    skim =
        Skim.on(interposer.kubeconfig())
            .set("skim.heartbeat", "5s")
            .resource("widgets", widgets, "namespaces=" + String.join(",", namespaces))
            .start();
  }

  @BeforeEach
  void cacheOneObject() {
    first = widgets.create(namespace, "first");
    skim.awaitEqualTo(widgets, path);
  }

  @AfterEach
  void followsTheApiserverAgain() {
    route.heal();
    widgets.create(namespace, "last");
    skim.awaitEqualTo(widgets, path);
    skim.eventually(() -> assertThat(skim.api().get(path).header("Warning")).isNull());
  }

  static Stream<Named<Script>> brokenWatches() {
    return Stream.of(
        named("half an event", Script.body("{\"type\":\"ADDED\",\"object\":{\"metadata\":")),
        named("a dropped connection", NOTHING.then(Script.drop())),
        named("HTML", HTML),
        named("JSON that is no event", Script.body("{\"healthy\":true}\n")),
        named("an end at once", NOTHING));
  }

  @ParameterizedTest
  @MethodSource("brokenWatches")
  void resumesAfterAWatchAnsweredWith(Script reply) {
    int lists = route.requests(LIST).size();

    List<Exchange> watches = rewatch(reply, reply, route.forward());
    widgets.create(namespace, "second");

    skim.awaitEqualTo(widgets, path);
    assertThat(route.requests(LIST)).hasSize(lists);
    // On a busy machine, a watch of one second that ends at once can seem to have had its time.
    assertThat(List.of(gap(watches), gap(watches.subList(1, 3))))
        .as("the pauses between watches")
        .anyMatch(pause -> pause.toMillis() > 200);
  }

  static Stream<Named<Script>> endsOfHistory() {
    return Stream.of(
        named("410 as a status", Script.status(410, "Expired")), named("410 as an event", EXPIRED));
  }

  @ParameterizedTest
  @MethodSource("endsOfHistory")
  void relistsFromTheWatchCacheAfterAWatchAnsweredWith(Script reply) {
    int lists = route.requests(LIST).size();

    rewatch(reply);

    Exchange list = route.await(LIST, lists + 1).get(lists);
    assertThat(list.query("resourceVersionMatch")).isEqualTo("NotOlderThan");
    assertThat(list.query("limit")).isNull();
  }

  @Test
  void relistsFromEtcdAfterAnEventFromThePast() {
    int lists = route.requests(LIST).size();

    route.endWatch(Script.event("ADDED", ScriptedUpstream.widget("old", 1)));

    assertThat(route.await(LIST, lists + 1).get(lists).query("resourceVersion")).isNull();
  }

  static Stream<Named<Script>> brokenLists() {
    return Stream.of(
        named("half a list", HALF_A_LIST),
        named("half a list and a dropped connection", HALF_A_LIST.then(Script.drop())),
        named("an empty body", NOTHING),
        named("HTML", HTML),
        named("JSON that is no list", Script.body("{\"metadata\":{\"resourceVersion\":\"9\"}}")),
        named("a starting apiserver's 403", Script.status(403, "Forbidden")),
        named("a single 404", Script.status(404, "NotFound")));
  }

  @ParameterizedTest
  @MethodSource("brokenLists")
  void keepsItsSnapshotAfterAListAnsweredWith(Script reply) {
    CountDownLatch checked = new CountDownLatch(1);
    relist(reply, Script.waitFor(checked).then(route.forward()));

    Reply meanwhile = skim.api().get(path);
    checked.countDown();

    assertThat(meanwhile.names()).containsExactly("first");
    assertThat(meanwhile.header("Warning")).startsWith("299 - ");
  }

  @Test
  void startsTheListAgainWhenItsContinueTokenHasExpired() {
    widgets.delete(namespace, "first");
    Script pageWithAGhost =
        Script.page(Long.parseLong(Json.version(first)), "expiring", first.toString());

    List<Exchange> lists = relist(pageWithAGhost, Script.status(410, "Expired"), route.forward());

    assertThat(lists)
        .extracting(list -> list.query("continue"))
        .containsExactly(null, "expiring", null);
  }

  @Test
  void asksAgainForAThrottledPageRatherThanForTheWholeList() {
    Script firstPage = Script.page(Long.parseLong(Json.version(first)), "next", first.toString());

    List<Exchange> lists = relist(firstPage, THROTTLED, Script.status(410, "Expired"));

    assertThat(lists)
        .extracting(list -> list.query("continue"))
        .containsExactly(null, "next", "next");
  }

  @Test
  void waitsOutRetryAfterOnAList() {
    assertThreeSecondsApart(relist(THROTTLED, route.forward()));
  }

  @Test
  void waitsOutRetryAfterOnAWatch() {
    assertThreeSecondsApart(rewatch(THROTTLED, route.forward()));
  }

  @Test
  void relistsWhenProbesKeepFindingALowerVersion() {
    int lists = route.requests(LIST).size();

    route.answer(PROBE, Collections.nCopies(100, Script.list(1)).toArray(Script[]::new));

    route.await(LIST, lists + 1);
  }

  private List<Exchange> relist(Script... replies) {
    return provoke(LIST, EXPIRED, replies);
  }

  private List<Exchange> rewatch(Script... replies) {
    return provoke(WATCH, NOTHING, replies);
  }

  /** Ends the open watch, and returns the requests that then got these replies. */
  private List<Exchange> provoke(Call call, Script watchEnding, Script... replies) {
    List<Exchange> answered = new CopyOnWriteArrayList<>();
    Script note = answered::add;
    Script[] noted = Stream.of(replies).map(note::then).toArray(Script[]::new);
    Script arm = unused -> route.answer(call, noted);
    route.endWatch(arm.then(watchEnding));
    skim.eventually(() -> assertThat(answered).hasSameSizeAs(replies));
    return answered;
  }

  private static void assertThreeSecondsApart(List<Exchange> requests) {
    assertThat(gap(requests)).isGreaterThanOrEqualTo(Duration.ofSeconds(3));
  }

  private static Duration gap(List<Exchange> requests) {
    return Duration.between(requests.get(0).received(), requests.get(1).received());
  }
}
