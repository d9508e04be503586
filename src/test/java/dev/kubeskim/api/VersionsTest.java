package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.streaming;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;

import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code resourceVersion} on gets and lists. */
@QuarkusTest
class VersionsTest {
  @Inject Caches caches;
  private Feed widgets;

  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
    widgets.put("a", "{}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "resourceVersion=",
        "resourceVersion=0",
        "resourceVersion=5",
        "resourceVersion=102",
        "resourceVersion=5&resourceVersionMatch=NotOlderThan",
        "resourceVersion=102&resourceVersionMatch=Exact"
      })
  void aVersionThatIsReachedGetsTheCacheAsItIs(String query) {
    assertThat(Json.version(body(get(widgets.path(), query)))).isEqualTo("102");
  }

  @ParameterizedTest
  @ValueSource(ints = {101, 103})
  void anyExactVersionButTheCurrentGets410(int version) {
    Response refused = get(widgets.path(), "resourceVersionMatch=Exact&resourceVersion=" + version);

    assertThat(failure(410, refused)).contains("102");
  }

  @Test
  void aReadWaitsForTheClientsOwnWrite() {
    CompletableFuture<Reply> read =
        streaming().getAsync(widgets.object("b"), "resourceVersion", "103");
    widgets.awaitHeldRequest();

    widgets.put("b", "{}");

    assertThat(read.join().version()).isEqualTo("103");
  }

  @Test
  void aVersionThatDoesNotComeGets504() {
    Response refused = get(widgets.path(), "resourceVersion=103");

    assertThat(failure(504, refused)).endsWith("103, current: 102");
    refused
        .then()
        .header("Retry-After", "1")
        .body("details.causes.reason", contains("ResourceVersionTooLarge"));
  }
}
