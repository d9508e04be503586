package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static dev.kubeskim.api.Api.streaming;
import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Reply;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Selectors whose answer changes with time alone. */
@QuarkusTest
class NowTest {
  private static final String SOON = "fieldSelector=spec.at<now+1h";

  @Inject Caches caches;
  @Inject FakeClock clock;
  @Inject MeterRegistry registry;
  private Feed widgets;

  @BeforeEach
  void fill() {
    clock.passSeconds(1);
    widgets = caches.only("widgets");
    expiresIn("a", 0);
    expiresIn("b", 10);
    expiresIn("c", 3610);
  }

  private void expiresIn(String name, long seconds) {
    widgets.put(
        name, Map.of("spec", Map.of("at", clock.instant().plusSeconds(seconds).toString())));
  }

  @Test
  void aCachedAnswerLastsOnlyUntilTimeChangesIt() {
    for (int i = 0; i < 3; i++) {
      assertThat(names(get(widgets.path(), SOON))).containsExactly("a", "b");
    }
    // It does not match yet, but will before any other.
    expiresIn("d", 3605);
    assertThat(names(get(widgets.path(), SOON))).containsExactly("a", "b");

    clock.passSeconds(6);
    assertThat(names(get(widgets.path(), SOON))).containsExactly("a", "b", "d");
    clock.passSeconds(4);
    assertThat(names(get(widgets.path(), SOON))).containsExactly("a", "b", "d");
    clock.passSeconds(1);
    assertThat(names(get(widgets.path(), SOON))).containsExactly("a", "b", "c", "d");
  }

  @Test
  void aHeldRequestWakesWithNoWrite() {
    String url = widgets.path() + "?fieldSelector=spec.at%3Cnow+1h&waitSeconds=600";
    String etag = streaming().get(url).header("ETag");
    double before = evaluations();
    CompletableFuture<Reply> held = streaming().withHeader("If-None-Match", etag).getAsync(url);
    eventually(() -> assertThat(evaluations()).isEqualTo(before + 1));
    expiresIn("d", 3605);
    // A second request of the group is answered only by a run that begins after the write's has
    // ended.
    eventually(() -> assertThat(evaluations()).isEqualTo(before + 2));
    streaming().withHeader("If-None-Match", "other").get(url).ok();

    clock.passSeconds(6);

    assertThat(held.orTimeout(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS).join().names())
        .containsExactly("a", "b", "d");
  }

  private double evaluations() {
    return registry.counter("skim.held.evaluations").count();
  }

  @Test
  void allPagesHaveTheTimeOfTheFirst() {
    String token = body(get(widgets.path(), SOON + "&limit=1")).at("/metadata/continue").asText();

    clock.passSeconds(11);

    assertThat(names(get(widgets.path(), SOON + "&continue=" + token))).containsExactly("b");
  }
}
