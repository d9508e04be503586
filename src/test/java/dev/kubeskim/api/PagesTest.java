package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static dev.kubeskim.api.Api.ok;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import dev.kubeskim.testbed.Json;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code limit} and {@code continue}. */
@QuarkusTest
class PagesTest {
  @Inject Caches caches;
  private Feed widgets;
  private Response first;

  @BeforeEach
  void readTheFirstPage() {
    widgets = caches.only("widgets");
    List.of("a", "b", "c", "d", "e").forEach(name -> widgets.put(name, "{}"));
    first = get(widgets.path(), "limit=2");
  }

  @Test
  void pagesAreOfTheSnapshotThatTheFirstWasReadFrom() {
    widgets.delete("c");
    widgets.put("f", "{}");

    Response second = get(widgets.path(), "limit=2&continue=" + token(first));
    Response last = get(widgets.path(), "limit=2&continue=" + token(second));

    assertThat(List.of(names(first), names(second), names(last)))
        .containsExactly(List.of("a", "b"), List.of("c", "d"), List.of("e"));
    assertThat(Json.version(body(last))).isEqualTo(Json.version(body(first)));
    assertThat(token(last)).isEmpty();
  }

  @Test
  void aPageCountsWhatRemainsUnlessThereIsASelector() {
    first
        .then()
        .header("Skim-Remaining", nullValue())
        .body("metadata.remainingItemCount", equalTo(3));
    ok(get(widgets.path(), "limit=2&labelSelector=!tier"))
        .then()
        .body("metadata.remainingItemCount", nullValue());
  }

  @Test
  void noPageHasAnEtag() {
    assertThat(first.header("ETag")).isNull();
    assertThat(ok(get(widgets.path(), "continue=" + token(first))).header("ETag")).isNull();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5})
  void aLimitThatCutsNothingGivesTheWholeList(int limit) {
    Response list = get(widgets.path(), "limit=" + limit);

    assertThat(names(list)).hasSize(5);
    assertThat(token(list)).isEmpty();
    assertThat(list.header("ETag")).isNotNull();
  }

  @Test
  void aTokenIsBoundToItsQuery() {
    String next = "continue=" + token(first);

    assertThat(
            List.of(
                get(widgets.path(), next + "&labelSelector=tier"),
                get(widgets.path("default"), next),
                get(caches.add("kept").sync().path(), next)))
        .allSatisfy(page -> assertThat(failure(400, page)).contains("another query"));
  }

  @Test
  void aTokenOfAnotherProcessGets410() {
    // A token begins with the random id of its snapshot, which another process would not share.
    byte[] token = Base64.getUrlDecoder().decode(token(first));
    token[0] = (byte) (token[0] == '0' ? '1' : '0');
    String foreign = Base64.getUrlEncoder().withoutPadding().encodeToString(token);

    assertThat(failure(410, get(widgets.path(), "continue=" + foreign))).contains("list again");
  }

  private static String token(Response page) {
    return body(page).at("/metadata/continue").asText();
  }
}
