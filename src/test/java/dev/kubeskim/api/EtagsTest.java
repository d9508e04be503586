package dev.kubeskim.api;

import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static dev.kubeskim.api.Api.ok;
import static dev.kubeskim.api.Api.query;
import static dev.kubeskim.api.Api.streaming;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Reply;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** ETags, 304s and long polls. */
@QuarkusTest
class EtagsTest {
  private static final String SIZES = "fields=spec.size&fieldSelector=metadata.name!=other";

  @Inject Caches caches;
  private Feed widgets;

  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
    widgets.put("a", "{'spec': {'size': 1}}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", SIZES, "single=true", "format=tsv&fields=spec.size"})
  void anEtagGets304UntilTheAnswerChanges(String query) {
    String etag = etag(query);

    Response same = unless(etag, query);
    widgets.put("a", "{'spec': {'size': 2}}");
    Response changed = unless(etag, query);

    assertThat(etag).startsWith("W/\"");
    same.then().statusCode(304).header("ETag", etag);
    assertThat(ok(changed).header("ETag")).isNotEqualTo(etag).isEqualTo(etag(query));
  }

  @Test
  void anEtagIsUnmovedByVersionsAndByOtherFieldsAndObjects() {
    String before = etag(SIZES);

    widgets.put("a", "{'spec': {'size': 1, 'tier': 'web'}}");
    widgets.put("other", "{'spec': {'size': 2}}");

    assertThat(etag(SIZES)).isEqualTo(before);
  }

  @Test
  void anEtagIsTheSameFromANewCacheWithOtherVersions() {
    String before = etag("");

    widgets = caches.only("widgets").sync();
    widgets.put("a", "{'spec': {'size': 1}}");

    assertThat(etag("")).isEqualTo(before);
  }

  @Test
  void aVersionThatIsAColumnCounts() {
    String versions = "format=rows&fields=metadata.resourceVersion";
    String before = etag(versions);

    widgets.put("a", "{'spec': {'size': 1}}");

    assertThat(etag(versions)).isNotEqualTo(before);
  }

  @Test
  void aLongPollIsHeldUntilItsAnswerWouldDiffer() {
    CompletableFuture<Reply> held = hold("format=tsv&fields=spec.size");

    widgets.put("a", "{'spec': {'size': 1, 'tier': 'web'}}");
    widgets.put("a", "{'spec': {'size': 2}}");

    assertThat(held.join().expect(200).text()).isEqualTo("2\n");
  }

  @Test
  void aLongPollThatOnlyOtherChangesReachEndsWith304() {
    String etag = etag(SIZES);
    CompletableFuture<Reply> held =
        streaming()
            .withHeader("If-None-Match", etag)
            .getAsync(widgets.path() + "?waitSeconds=1&" + SIZES);

    // The writes go on for as long as the request does, so that some fall while it is held.
    Eventually.await()
        .until(
            () -> {
              widgets.put("a", Map.of("spec", Map.of("size", 1, "note", widgets.version())));
              widgets.put("other", Map.of("spec", Map.of("size", widgets.version())));
              return held.isDone();
            });

    assertThat(held.join().expect(304).header("ETag")).isEqualTo(etag);
  }

  @Test
  void aLongPollForOneObjectGets404WhenItGoes() {
    CompletableFuture<Reply> held = hold("single=true");

    widgets.delete("a");

    held.join().failure(404);
  }

  @Test
  void withoutACurrentEtagThereIsNoWait() {
    assertThat(names(get(widgets.path(), "waitSeconds=600"))).containsExactly("a");
    assertThat(names(unless("W/\"old\"", "waitSeconds=600"))).containsExactly("a");
  }

  private String etag(String query) {
    String etag = ok(get(widgets.path(), query)).header("ETag");
    assertThat(etag).isNotNull();
    return etag;
  }

  private Response unless(String etag, String query) {
    return query(query).header("If-None-Match", etag).get(widgets.path());
  }

  private CompletableFuture<Reply> hold(String query) {
    CompletableFuture<Reply> held =
        streaming()
            .withHeader("If-None-Match", etag(query))
            .getAsync(widgets.path() + "?waitSeconds=60&" + query);
    widgets.awaitHeldRequest();
    return held;
  }
}
