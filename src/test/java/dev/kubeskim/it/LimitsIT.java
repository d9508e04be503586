package dev.kubeskim.it;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.SlowRead;
import dev.kubeskim.testbed.Watch;
import java.io.UncheckedIOException;
import java.net.http.WebSocketHandshakeException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The stated limits, and the guards of an unauthenticated service on loopback. */
@Order(5)
class LimitsIT {
  private static final int KIB = 1024;
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Crd widgets = cluster.crd().install();
  private static final String small = cluster.namespace();
  private static final String large = cluster.namespace();
  private static final String path = widgets.path(small);
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    widgets.createMany(small, 2, i -> "{}");
    SlowRead.fill(widgets, large);
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .set("skim.limits.streams", 3)
            .set("skim.limits.snapshots", 2)
            .set("skim.limits.buffered-bytes", "64K")
            .start();
  }

  @ParameterizedTest
  @CsvSource({
    "localhost, 200",
    "LOCALHOST:8080, 200",
    "127.0.0.1:8080, 200",
    "[::1]:8080, 200",
    "example.com, 403",
    "localhost.example.com, 403",
    "127.0.0.1.example.com:8080, 403",
    "under_score.example.com, 403"
  })
  void onlyLoopbackHostNamesAreAccepted(String host, int status) {
    skim.api().withHeader("Host", host).get(path).expect(status);
    skim.api().withHeader("Host", host).get("/apis").expect(status);
  }

  @ParameterizedTest
  @ValueSource(strings = {"https://example.com", "http://127.0.0.1:1", "null"})
  void aWebSocketFromAnotherOriginIsRefused(String origin) {
    assertThatThrownBy(() -> skim.api().withHeader("Origin", origin).watchWebSocket(path))
        .cause()
        .isInstanceOfSatisfying(
            WebSocketHandshakeException.class,
            refusal -> assertThat(refusal.getResponse().statusCode()).isEqualTo(403));
  }

  @Test
  void noOtherOriginIsGivenLeaveToRead() {
    Reply reply = skim.api().withHeader("Origin", "https://example.com").get(path);

    assertThat(reply.header("Access-Control-Allow-Origin")).isNull();
  }

  @Test
  void theUrlIsLimited() {
    String selector = "spec.name=" + "x".repeat(31 * KIB);

    skim.api().get(path, "fieldSelector", selector).ok();
    assertThat(skim.api().get(path, "fieldSelector", selector + "x".repeat(KIB)).failure(414))
        .contains("URL", "32768");
  }

  @Test
  void headersAreLimited() {
    Http padded = skim.api().withHeader("Padding", "x".repeat(31 * KIB));

    padded.get(path).ok();
    assertThat(padded.withHeader("More", "x".repeat(KIB)).get(path).failure(431))
        .contains("headers", "32768");
  }

  @Test
  void aBodyIsLimited() {
    skim.api().send("GET", path, "text/plain", "x".repeat(KIB)).ok();
    assertThat(skim.api().send("GET", path, "text/plain", "x".repeat(KIB + 1)).failure(413))
        .contains("body", "1024");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "labelSelector a%d=b , 64",
        "fieldSelector spec.a%d=b , 64",
        "fields spec.a%d , 128",
        "sortBy spec.a%d , 128",
        "fields a%d . 32",
        "sortBy a%d . 32"
      })
  void termsPathsAndStepsAreLimited(String parameter, String part, String separator, int limit) {
    String most = IntStream.range(0, limit).mapToObj(part::formatted).collect(joining(separator));

    skim.api().get(path, parameter, most).ok();
    assertThat(
            skim.api().get(path, parameter, most + separator + part.formatted(limit)).failure(400))
        .contains(parameter, "limit of " + limit);
  }

  @Test
  void aRowCannotMultiplyALargeValue() {
    String object = widgets.path(large, "object-00000");
    String copies =
        IntStream.range(0, 128).mapToObj("c%d:spec.blob"::formatted).collect(joining(","));

    skim.api().get(object, "format", "rows", "fields", "spec,spec.blob").ok();
    assertThat(skim.api().get(object, "format", "rows", "fields", copies).failure(400))
        .contains("fields", "limit");
  }

  @Test
  void watchesAndHeldRequestsShareOneLimit() {
    Http polling = skim.api().withHeader("If-None-Match", skim.api().get(path).header("ETag"));
    CompletableFuture<Reply> held = polling.getAsync(path, "waitSeconds", "80");
    try (Watch http = skim.api().watch(path);
        Watch socket = skim.api().watchWebSocket(path)) {
      skim.eventually(() -> assertThat(skim.metric("skim_resource_held_requests")).isOne());

      assertOverLimit(skim.api().get(path, "watch", "true"), "skim.limits.streams");
      assertOverLimit(polling.get(path, "waitSeconds", "80"), "skim.limits.streams");
      skim.api().get(path).ok();
    }

    skim.eventually(() -> assertThat(skim.metric("skim_resource_watchers")).isZero());
    try (Watch watch = skim.api().watch(path)) {
      touch();
      watch.await("MODIFIED object-00000");
      held.join().expect(200);
    }
  }

  @Test
  void retainedSnapshotsAreLimitedAndTheirTokensStillWork() {
    Reply first = firstPageAfterAWrite().ok();
    firstPageAfterAWrite().ok();

    assertOverLimit(firstPageAfterAWrite(), "skim.limits.snapshots");
    String token = first.json().at("/metadata/continue").asText();
    assertThat(skim.api().get(path, "continue", token).names()).containsExactly("object-00001");
  }

  @Test
  void aClientThatStopsReadingFillsTheBufferLimitUntilItIsCutOff() {
    try (SlowRead stuck = SlowRead.of(skim.api().uri(widgets.path(large)))) {
      // Until the sockets are full the buffer is still being emptied.
      Eventually.await()
          .during(Duration.ofSeconds(1))
          .untilAsserted(() -> assertOverLimit(skim.api().get(path), "skim.limits.buffered-bytes"));

      skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isZero());
      skim.api().get(path).ok();
      assertThatThrownBy(stuck::finish).isInstanceOf(UncheckedIOException.class);
    }
  }

  private static Reply firstPageAfterAWrite() {
    return skim.api().getCaughtUp(path, "limit", "1", "resourceVersion", Json.version(touch()));
  }

  private static JsonNode touch() {
    return widgets.patch(
        small, "object-00000", Map.of("spec", Map.of("at", Scratch.name("touch"))));
  }

  private static void assertOverLimit(Reply reply, String setting) {
    assertThat(reply.failure(429)).contains(setting);
    assertThat(reply.header("Retry-After")).isEqualTo("1");
  }
}
