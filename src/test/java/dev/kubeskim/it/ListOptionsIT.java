package dev.kubeskim.it;

import static dev.kubeskim.testbed.Json.version;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The verdicts on versions and other query parameters, beside the apiserver's. */
class ListOptionsIT {
  private static final String FUTURE = "999999999999";

  private static final ControlPlane cluster = ControlPlane.shared();
  private static Crd widgets;
  private static Crd written;
  private static String namespace;
  private static String past;
  private static String current;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    namespace = cluster.namespace();
    widgets = cluster.crd().install();
    written = cluster.crd().install();
    skim = Skim.on(cluster).resource("widgets", widgets).resource("written", written).start();
    past = version(widgets.create(namespace, "a"));
    current = version(widgets.create(namespace, "b"));
    skim.awaitEqualTo(widgets);
  }

  @Test
  void listsGetTheApiserversVerdicts() {
    List<String> queries =
        combinations(
            List.of("", "resourceVersion=", "resourceVersion=0", "resourceVersion=CURRENT"),
            List.of(
                "",
                "resourceVersionMatch=Exact",
                "resourceVersionMatch=NotOlderThan",
                "resourceVersionMatch=exact"),
            List.of(
                "",
                "limit=1",
                "continue=TOKEN",
                "sendInitialEvents=true",
                "sendInitialEvents=false"));

    assertSameVerdicts(queries);
  }

  @Test
  void contradictoryWatchOptionsGetTheApiserversVerdicts() {
    assertSameVerdicts(
        combinations(
            List.of("watch=true&timeoutSeconds=1&allowWatchBookmarks=true"),
            List.of("resourceVersion=0", "resourceVersion=CURRENT"),
            List.of(
                "",
                "resourceVersionMatch=Exact",
                "resourceVersionMatch=NotOlderThan",
                "sendInitialEvents=true",
                "sendInitialEvents=false",
                "sendInitialEvents=true&resourceVersionMatch=Exact",
                "sendInitialEvents=false&resourceVersionMatch=NotOlderThan",
                "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&continue=TOKEN")));
  }

  @Test
  void anOlderVersionIsServedAndAFutureOneTimesOutAsOnTheApiserver() {
    assertSameVerdicts(
        combinations(
            List.of("resourceVersion=PAST", "resourceVersion=" + FUTURE),
            List.of("", "resourceVersionMatch=NotOlderThan")));
  }

  @Test
  void aGetOfAFutureVersionTimesOutWithTheCauseThatClientsLookFor() {
    Reply reply = skim.api().get(widgets.path(namespace, "a"), "resourceVersion", FUTURE);

    assertThat(reply.failure(504)).contains("Too large resource version");
    assertThat(reply.json().at("/details/causes/0/reason").asText())
        .isEqualTo("ResourceVersionTooLarge");
    assertThat(reply.header("Retry-After")).isEqualTo("1");
  }

  @Test
  void theVersionOfAWriteGivesAClientThatWrite() {
    written.create(namespace, "a");
    for (int size = 0; size < 30; size++) {
      String version = version(written.patch(namespace, "a", Map.of("spec", Map.of("size", size))));
      String path = size % 2 == 0 ? written.path(namespace, "a") : written.path(namespace);

      assertThat(skim.api().get(path, "resourceVersion", version).version()).isEqualTo(version);
    }
  }

  /** The rows of docs/clients.md that a list's status code shows. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          resourceVersion=PAST&resourceVersionMatch=Exact | 200 | 410
          limit=-1                                        | 200 | 400
          timeoutSeconds=-1                               | 200 | 400
          allowWatchBookmarks=maybe                       | 200 | 400
          pretty=maybe                                    | 200 | 400
          labelSelector=a%3Db;c                           | 200 | 400
          fieldSelector=%3D                               | 200 | 400
          fieldSelector=spec.size%3D1                     | 400 | 200
          """)
  void differsFromTheApiserverOnPurpose(String query, int theirs, int ours) {
    ask(cluster.admin(), query).join().expect(theirs);
    ask(skim.api(), query).join().expect(ours);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          labelSelector       | labelSelector=a+in+b
          fieldSelector       | fieldSelector=spec.size
          fieldSelector       | fieldSelector=spec..size%3D1
          fieldSelector       | watch=true&fieldSelector=spec.size
          fields              | fields=spec%5B
          limit               | limit=ten
          limit               | limit=99999999999999999999
          limit               | limit=
          continue            | continue=nonsense
          continue            | watch=true&continue=TOKEN
          resourceVersion     | resourceVersion=latest
          resourceVersion     | resourceVersion=-1
          resourceVersion     | watch=true&resourceVersion=latest
          resourceVersion     | continue=TOKEN&resourceVersion=CURRENT
          watch               | watch=maybe
          timeoutSeconds      | watch=true&timeoutSeconds=soon
          allowWatchBookmarks | watch=true&allowWatchBookmarks=maybe
          sendInitialEvents   | watch=true&sendInitialEvents=maybe&resourceVersionMatch=NotOlderThan
          includeObject       | includeObject=All
          pretty              | pretty=maybe
          sortBy              | watch=true&sortBy=spec.size
          format              | watch=true&format=rows&fields=spec.size
          """)
  void badInputGetsA400ThatNamesTheParameter(String parameter, String query) {
    assertThat(ask(skim.api(), query).join().failure(400)).startsWith("invalid " + parameter + ":");
  }

  @Test
  void aMisspeltSelectorIsWarnedOf() {
    assertThat(skim.api().get(widgets.path(), "labelselector", "a=b").ok().header("Warning"))
        .startsWith("299 - ")
        .contains("labelselector");
  }

  private static void assertSameVerdicts(List<String> queries) {
    Map<String, CompletableFuture<Reply>> theirs = askAll(cluster.admin(), queries);
    Map<String, CompletableFuture<Reply>> ours = askAll(skim.api(), queries);
    SoftAssertions.assertSoftly(
        softly ->
            queries.forEach(
                query ->
                    softly
                        .assertThat(verdict(ours.get(query).join()))
                        .as(query)
                        .isEqualTo(verdict(theirs.get(query).join()))));
  }

  /** What a client acts on: the code, and of a failure its reason and first cause. */
  private static String verdict(Reply reply) {
    if (reply.status() == 200) {
      return "200";
    }
    JsonNode status = reply.json();
    return reply.status()
        + " "
        + status.path("reason").asText()
        + " "
        + status.at("/details/causes/0/field").asText();
  }

  private static Map<String, CompletableFuture<Reply>> askAll(Http server, List<String> queries) {
    return queries.stream().collect(Collectors.toMap(query -> query, query -> ask(server, query)));
  }

  private static CompletableFuture<Reply> ask(Http server, String query) {
    String filled = query.replace("PAST", past).replace("CURRENT", current);
    if (filled.contains("TOKEN")) {
      filled =
          filled.replace(
              "TOKEN",
              server
                  .get(widgets.path(), "limit", "1")
                  .ok()
                  .json()
                  .requiredAt("/metadata/continue")
                  .asText());
    }
    return server.getAsync(widgets.path() + "?" + filled);
  }

  @SafeVarargs
  private static List<String> combinations(List<String>... choices) {
    List<String> queries = List.of("");
    for (List<String> choice : choices) {
      queries =
          queries.stream()
              .flatMap(query -> choice.stream().map(part -> query + "&" + part))
              .toList();
    }
    return queries;
  }
}
