package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static dev.kubeskim.api.Api.ok;
import static dev.kubeskim.api.Api.streaming;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import dev.kubeskim.cache.Cordon;
import dev.kubeskim.query.RetainedViews;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code limit} and {@code continue}. */
@QuarkusTest
class PagesTest {
  @Inject Caches caches;
  @Inject FakeClock clock;
  @Inject RetainedViews retained;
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
  void aTokenOfAnEarlierReleaseGets410() {
    String earlier = altered(token(first), text -> text.replaceFirst(":[0-9a-f]{64}", ""));

    assertThat(failure(410, get(widgets.path(), "continue=" + earlier))).contains("list again");
  }

  @Test
  void anotherReplicaUndoesItsChangesOnceForAllLaterPages() {
    Feed other = anotherReplica("a", "b", "c", "d", "e");
    other.put("c", "{'spec': {'size': 1}}");
    other.delete("d");
    other.put("f", "{}");

    Response second = get(other.path(), "limit=2&continue=" + token(first));
    pushOutTheLog(other);
    Response last = get(other.path(), "limit=2&continue=" + token(second));

    assertThat(names(second)).containsExactly("c", "d");
    assertThat(second.asString()).doesNotContain("size");
    second.then().body("metadata.remainingItemCount", equalTo(1));
    assertThat(names(last)).containsExactly("e");
    assertThat(Json.version(body(last))).isEqualTo(Json.version(body(first)));
  }

  @Test
  void aReplicaWhoseLogHasMovedOnAnswers410() {
    Feed other = anotherReplica("a", "b", "c", "d", "e");
    pushOutTheLog(other);

    assertThat(failure(410, get(other.path(), "continue=" + token(first)))).contains("list again");
  }

  @Test
  void theIssuerNeedsNoLogForAMinute() {
    pushOutTheLog(widgets);

    clock.passSeconds(60);
    retained.dropExcess();
    assertThat(names(get(widgets.path(), "continue=" + token(first))))
        .containsExactly("c", "d", "e");

    clock.passSeconds(11);
    retained.dropExcess();
    failure(410, get(widgets.path(), "continue=" + token(first)));
  }

  @Test
  void aReplicaThatIsBehindWaits() {
    Feed other = anotherReplica("a", "b", "c", "d");
    CompletableFuture<Reply> page = streaming().getAsync(other.path(), "continue", token(first));
    other.awaitHeldRequest();

    other.put("e", "{}");
    other.put("f", "{}");

    assertThat(page.join().names()).containsExactly("c", "d", "e");
  }

  @Test
  void aReplicaThatStaysBehindAnswers504() {
    Response refused = get(anotherReplica("a").path(), "continue=" + token(first));

    assertThat(failure(504, refused)).endsWith("106, current: 102");
    assertThat(refused.header("Retry-After")).isEqualTo("1");
  }

  /** Each replica lists at the version that etcd then has, and on a quiet resource stays there. */
  @Test
  void aReplicaWaitsForTheObjectsAndNotForAVersionThatItMayNeverReach() {
    widgets.store().advance(500);
    String token = token(get(widgets.path(), "limit=2"));
    Feed other = anotherReplica("a", "b", "c", "d");
    CompletableFuture<Reply> page = streaming().getAsync(other.path(), "continue", token);
    other.awaitHeldRequest();

    other.put("e", "{}");

    assertThat(page.join().names()).containsExactly("c", "d", "e");
    assertThat(page.join().version()).isEqualTo("500");
  }

  @Test
  void aVersionThatARestoreUsesAgainDoesNotPassForTheLostOne() {
    Feed other = anotherReplica("a", "b", "c", "d", "e");
    other.restore(101);
    failure(410, get(other.path(), "continue=" + token(first)));

    List.of("a", "b", "c", "x", "y", "z").forEach(name -> other.put(name, "{}"));
    failure(410, get(other.path(), "continue=" + token(first)));
  }

  @Test
  void aListOfSeveralNamespacesGoesOnAtAnotherReplica() {
    List<String> keys = List.of("east/a", "west/c", "east/b", "west/d");
    Feed issuer = caches.only("tenants");
    keys.forEach(key -> issuer.put(key, "{}"));
    Response page = get(issuer.path(), "limit=1");
    Feed other = caches.only("tenants");
    keys.forEach(key -> other.put(key, "{}"));
    other.delete("east/b");
    other.put("west/e", "{}");
    other.put("east/f", "{}");

    Response rest = get(other.path(), "continue=" + token(page));

    assertThat(names(rest)).containsExactly("b", "c", "d");
    assertThat(Json.version(body(rest))).isEqualTo(Json.version(body(page)));
  }

  @Test
  void aTokenTellsNothingOfOtherNamespaces() {
    String mine = widgets.path("default");
    widgets.put("other/x", "{'spec': {'size': 1}}");
    String token = token(get(mine, "limit=2"));

    anotherReplica("a", "b", "c", "d", "e").put("other/y", "{'spec': {'size': 2}}");

    assertThat(token(get(mine, "limit=2"))).isEqualTo(token);
  }

  @Test
  void aMadeUpVersionOrKeyGivesTheRequestsOwnObjectsOrARefusal() {
    widgets.put("other/x", "{}");
    String mine = widgets.path("default");
    String token = token(get(mine, "limit=2"));
    Function<UnaryOperator<String>, Response> with =
        edit -> get(mine, "continue=" + altered(token, edit));
    UnaryOperator<String> unknownContent = text -> "1".repeat(16) + text.substring(16);

    assertThat(names(with.apply(text -> text.replace("default/b", "other/a")))).isEmpty();
    assertThat(names(with.apply(text -> text.replace("default/b", "/" + "a".repeat(20_000)))))
        .containsExactly("a", "b", "c", "d", "e");
    failure(400, with.apply(text -> text.replaceFirst(":0", ":f")));
    failure(410, with.apply(unknownContent));
    failure(
        410,
        with.apply(
            text -> unknownContent.apply(text).replaceFirst(":.{32}", ":" + "0".repeat(32))));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void moreListsThanThereAreSnapshotsAreAllServed(boolean finished) {
    Http api = streaming();
    for (int i = 0; i < 40; i++) {
      widgets.put("a", "{}");
      String token =
          api.get(widgets.path(), "limit", "4").ok().json().at("/metadata/continue").asText();
      if (finished) {
        api.get(widgets.path(), "continue", token).ok();
      }
    }

    assertThat(names(get(widgets.path(), "continue=" + token(first))))
        .containsExactly("c", "d", "e");
  }

  @Test
  void whileAnotherShapeIsServedAListInPagesOfTheUsualSizeIsSentWhole() {
    IntStream.range(0, 500).forEach(i -> widgets.put("w" + i, "{}"));
    assertThat(names(get(widgets.path(), "limit=500"))).hasSize(500);

    widgets.store().fence().cordon(Cordon.NONE.with(Cordon.Company.MIXED, 0));

    Response whole = get(widgets.path(), "limit=500");
    assertThat(names(whole)).hasSize(505);
    assertThat(token(whole)).isEmpty();
    assertThat(names(get(widgets.path(), "limit=499"))).hasSize(499);
    assertThat(names(get(widgets.path(), "limit=500&sortBy=metadata.name"))).hasSize(500);
  }

  /** A new cache in the first one's place, which has had these of the same writes. */
  private Feed anotherReplica(String... names) {
    Feed other = caches.only("widgets");
    List.of(names).forEach(name -> other.put(name, "{}"));
    return other;
  }

  /** A log holds at most 32 MiB. */
  private static void pushOutTheLog(Feed feed) {
    for (int i = 0; i < 35; i++) {
      feed.put("large", Map.of("spec", "x".repeat(1 << 20)));
    }
  }

  private static String altered(String token, UnaryOperator<String> edit) {
    String text = new String(Base64.getUrlDecoder().decode(token), UTF_8);
    return Base64.getUrlEncoder().withoutPadding().encodeToString(edit.apply(text).getBytes(UTF_8));
  }

  private static String token(Response page) {
    return body(page).at("/metadata/continue").asText();
  }
}
