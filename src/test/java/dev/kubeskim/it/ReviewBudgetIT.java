package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The reviews of {@code allowedOnly}, as the apiserver sees them. */
class ReviewBudgetIT {
  /** More than the burst of refused reviews that other requests are limited to. */
  private static final int NAMESPACES = 150;

  private static final String URL = ScriptedUpstream.PATH + "?allowedOnly=true";

  private final List<String> reviewed = new CopyOnWriteArrayList<>();
  @AutoClose private final ScriptedUpstream upstream = ScriptedUpstream.start();

  @BeforeEach
  void script() {
    Stream<Object> items = IntStream.range(0, NAMESPACES).mapToObj(i -> widget("n" + i, "w", 1));
    upstream.onList(
        Script.list(1, items.map(item -> Json.json(item).toString()).toArray(String[]::new)));
    // A token is the name of the one namespace that its user may list. For "unlucky", one review
    // fails.
    upstream.onReview(
        exchange -> {
          JsonNode spec = Json.parse(exchange.body()).path("spec");
          String user = spec.path("user").asText();
          String namespace = spec.at("/resourceAttributes/namespace").asText();
          if (!user.isEmpty()) {
            reviewed.add(user + " " + namespace);
          }
          Object status =
              Map.of(
                  "authenticated",
                  true,
                  "user",
                  Map.of("username", spec.path("token").asText()),
                  "allowed",
                  user.equals(namespace) || user.equals("admin"),
                  "evaluationError",
                  user.equals("unlucky") && namespace.equals("n7") ? "webhook down" : "");
          Script.body(Json.json(Map.of("status", status)).toString()).play(exchange);
        });
  }

  private Skim start(int limit) {
    return Skim.on(upstream)
        .set("skim.auth.mode", "kubernetes")
        .set("skim.auth.cache-ttl", "1h")
        .set("skim.limits.reviews", limit)
        .start();
  }

  @Test
  void theWholeComesFirstAndEachReviewIsMadeOnceAndNoneIsSkipped() {
    try (Skim skim = start(2000)) {
      Http tenant = skim.api().withToken("n3");
      List<CompletableFuture<Reply>> crowd =
          Stream.generate(() -> tenant.getAsync(URL)).limit(20).toList();

      assertThat(crowd)
          .allSatisfy(reply -> assertThat(reply.join().keys()).containsExactly("n3/w"));
      assertThat(reviewed).hasSize(1 + NAMESPACES).doesNotHaveDuplicates().startsWith("n3 ");
      // The denials have not used up those of ordinary requests.
      tenant.get(ScriptedUpstream.PATH).failure(403);

      reviewed.clear();
      assertThat(skim.api().withToken("admin").get(URL).items()).hasSize(NAMESPACES);
      assertThat(reviewed).containsExactly("admin ");

      assertThat(skim.api().withToken("unlucky").get(URL).failure(503))
          .contains("authorizer has failed");
    }
  }

  @Test
  void aRequestThatNeedsTooManyIsRefusedBeforeTheyAreMade() {
    try (Skim skim = start(NAMESPACES)) {
      Http tenant = skim.api().withToken("n3");

      Reply refused = tenant.get(URL);

      assertThat(refused.failure(429)).contains("skim.limits.reviews");
      assertThat(refused.header("Retry-After")).isNull();
      assertThat(reviewed).containsExactly("n3 ");
      assertThat(tenant.get(URL, "fieldSelector", "metadata.namespace=n3").keys())
          .containsExactly("n3/w");
      assertThat(tenant.get(URL, "fieldSelector", "metadata.namespace in (n2,n3,?)").keys())
          .containsExactly("n3/w");
      assertThat(reviewed).containsExactly("n3 ", "n3 n3", "n3 n2");
    }
  }

  /** Nothing falls due within the test, so only a write can wake the request. */
  @Test
  void aHeldRequestHasEachNewNamespaceReviewedWhateverItSelects() {
    try (Skim skim = start(2000)) {
      Http tenant = skim.api().withToken("mine");
      String url = URL + "&waitSeconds=600&fieldSelector=metadata.name=wanted";
      CompletableFuture<Reply> held =
          tenant.withHeader("If-None-Match", tenant.get(url).header("ETag")).getAsync(url);
      skim.eventually(() -> assertThat(skim.metric("skim_held_evaluations_total")).isOne());

      add("n5", "wanted", 2);
      add("theirs", "other", 3);
      skim.eventually(() -> assertThat(reviewed).contains("mine theirs"));
      assertThat(held).isNotDone();
      add("mine", "wanted", 4);

      skim.eventually(() -> assertThat(held).isDone());
      assertThat(held.join().keys()).containsExactly("mine/wanted");
    }
  }

  private void add(String namespace, String name, long version) {
    upstream.emit(Script.event("ADDED", Json.json(widget(namespace, name, version)).toString()));
  }

  private static Object widget(String namespace, String name, long version) {
    return Map.of(
        "apiVersion",
        ScriptedUpstream.API_VERSION,
        "kind",
        "Widget",
        "metadata",
        Map.of("namespace", namespace, "name", name, "resourceVersion", "" + version));
  }
}
