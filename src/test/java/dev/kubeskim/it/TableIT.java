package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static dev.kubeskim.testbed.Json.elements;
import static dev.kubeskim.testbed.Json.json;
import static dev.kubeskim.testbed.Json.version;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Rule;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import dev.kubeskim.testbed.Watch.Event;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables and metadata-only answers, beside the apiserver's. */
class TableIT {
  private static final String TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io";
  private static final String METADATA =
      "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io";
  private static final String METADATA_LIST = METADATA.replace("Metadata", "MetadataList");

  private static final List<String> TYPES =
      List.of("string", "integer", "number", "boolean", "date");
  private static final List<String> VALUES =
      List.of(
          "'text'",
          "''",
          "'größe <&> 🚀'",
          "'7'",
          "7",
          "-7",
          "1234567890123",
          "2.75",
          "-0.5",
          "null",
          "1234567.5",
          "9007199254740993",
          "true",
          "false",
          "[]",
          "['a', 1]",
          "{}",
          "{'b': [1.5, null], 'a': 'é'}",
          "'2999-01-01T00:00:00Z'",
          "'2001-02-03T04:05:06+02:00'",
          "'2001-02-03'",
          "'0001-01-01T00:00:00Z'");

  private static final List<String> PATHS =
      List.of(
          ".status.conditions[?(@.type==\"Ready\")].status",
          ".status.conditions[?(@.type == 'Ready')].status",
          ".status.conditions[?(@.type!=\"Ready\")].type",
          ".status.conditions[?(@.type==\"Absent\")].status",
          ".status.conditions[?(@.count>1)].type",
          ".status.conditions[?(@.ok==true)].type",
          ".status.conditions[?(@.reason)].type",
          ".status.conditions[?(@.type==\"Ready\")]",
          ".status.conditions[*].type",
          ".status.conditions[1].type",
          ".status.conditions[-1].type",
          ".status.conditions[-1:].type",
          ".status.conditions[0:2].type",
          ".status.conditions[9].type",
          ".status.conditions.type",
          ".status..reason",
          ".status.only.*",
          ".status['only'].key",
          ".metadata.labels.app\\.kubernetes\\.io/name",
          ".metadata.labels['app\\.kubernetes\\.io/name']");

  private static final String NESTED =
      """
      {'metadata': {'labels': {'app.kubernetes.io/name': 'shop'}},
       'spec': {'size': 3},
       'status': {'only': {'key': 'value'}, 'conditions': [
         {'type': 'Synced', 'status': 'False', 'count': 1, 'ok': false},
         {'type': 'Ready', 'status': 'True', 'count': 2, 'ok': true, 'reason': 'Fine'}]}}
      """;

  private static final ControlPlane cluster = ControlPlane.shared();
  private static Crd typed;
  private static Crd nested;
  private static Crd slim;
  private static Crd unreadable;
  private static String namespace;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    namespace = cluster.namespace();
    typed = cluster.crd();
    TYPES.forEach(type -> typed.column(type, type, ".spec.value"));
    typed.install();
    typed.createMany(namespace, VALUES.size(), i -> "{'spec': {'value': " + VALUES.get(i) + "}}");
    nested = cluster.crd();
    PATHS.forEach(path -> nested.column(path, "string", path));
    slim =
        cluster
            .crd()
            .column("Size", "integer", ".spec.size")
            .column("Key", "string", ".status.only.key")
            .column("Ready", "string", PATHS.get(0));
    unreadable = cluster.crd().column("Size", "integer", ".spec.size");
    for (Crd crd : List.of(nested, slim, unreadable)) {
      crd.install().create(namespace, "full", NESTED);
      crd.create(namespace, "bare");
    }
    Account account = cluster.account(namespace);
    account.grant(
        typed.rule("list", "watch"),
        nested.rule("list", "watch"),
        slim.rule("list", "watch"),
        unreadable.rule("list", "watch"),
        Rule.of("apiextensions.k8s.io", "customresourcedefinitions", "get")
            .named(typed.name(), nested.name(), slim.name()));
    skim =
        Skim.on(account.kubeconfig())
            .resource("typed", typed, "strip-bookkeeping=false")
            .resource("nested", nested, "strip-bookkeeping=false")
            .resource("slim", slim, "keep=spec.size,status.conditions.status")
            .resource("unreadable", unreadable)
            .start();
  }

  @Test
  void everyColumnTypeMakesTheApiserversCellOfEveryValue() {
    assertSameCells(typed);
  }

  @Test
  void jsonPathsPickWhatTheApiserversDo() {
    assertSameCells(nested);
  }

  @Test
  void agesAreRoundedAsOnTheApiserver() {
    String other = cluster.namespace();
    List<Long> minutes = List.of(30L, 170L, 200L, 600L, 3_000L, 20_000L, 1_200_000L, 5_000_000L);
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    typed.createMany(
        other,
        minutes.size(),
        i -> "{'spec': {'value': '%s'}}".formatted(now.minusSeconds(60 * minutes.get(i))));

    // A minute may turn between the two requests.
    eventually(
        () ->
            assertThat(ours(TABLE, typed.path(other)).get("rows"))
                .isEqualTo(theirs(TABLE, typed.path(other)).get("rows")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "None", "Metadata", "Object"})
  void rowsHonourIncludeObject(String include) {
    for (String path : List.of(nested.path(namespace), nested.path(namespace, "full"))) {
      assertThat(ours(TABLE, path, "includeObject", include).findValues("object"))
          .isEqualTo(theirs(TABLE, path, "includeObject", include).findValues("object"));
    }
  }

  @Test
  void aTableOfOneObjectHasThatObjectsVersion() {
    String path = nested.path(namespace, "full");

    assertThat(ours(TABLE, path).get("metadata")).isEqualTo(theirs(TABLE, path).get("metadata"));
  }

  @Test
  void aTableComesInPages() {
    JsonNode first = ours(TABLE, nested.path(namespace), "limit", "1");
    JsonNode second =
        ours(TABLE, nested.path(namespace), "continue", first.at("/metadata/continue").asText());

    assertThat(List.of(first, second))
        .map(page -> page.get("rows").size() + " " + page.at("/rows/0/cells/0").asText())
        .containsExactly("1 bare", "1 full");
  }

  @Test
  void columnsOnTrimmedFieldsAreLeftOutWithAWarning() {
    Reply reply = skim.api().withHeader("Accept", TABLE).get(slim.path(namespace, "full")).ok();

    assertThat(reply.json().get("columnDefinitions").findValuesAsText("name"))
        .containsExactly("Name", "Size");
    assertThat(reply.json().at("/rows/0/cells")).isEqualTo(json("['full', 3]"));
    assertThat(String.join("\n", reply.headers("Warning")))
        .contains("Key", "Ready", "status.conditions.type", "skim.resources.slim.keep");
  }

  @Test
  void withNoRightToReadTheCrdTheColumnsAreNameAndAge() {
    assertThat(ours(TABLE, unreadable.path()).get("columnDefinitions").findValuesAsText("name"))
        .containsExactly("Name", "Age");
  }

  @Test
  void fieldsWithATableIsRefused() {
    assertThat(
            skim.api()
                .withHeader("Accept", TABLE)
                .get(slim.path(), "fields", "spec.size")
                .failure(400))
        .contains("fields");
  }

  @Test
  void metadataAloneEqualsTheApiservers() {
    String one = nested.path(namespace, "full");
    assertThat(ours(METADATA, one)).isEqualTo(theirs(METADATA, one));

    JsonNode ours = ours(METADATA_LIST, nested.path(namespace));
    JsonNode theirs = theirs(METADATA_LIST, nested.path(namespace));
    assertThat(List.of("apiVersion", "kind", "items"))
        .allSatisfy(field -> assertThat(ours.get(field)).isEqualTo(theirs.get(field)));
  }

  @Test
  void metadataOfTheWrongNumberIsNotAcceptable() {
    skim.api().withHeader("Accept", METADATA).get(nested.path(namespace)).failure(406);
    skim.api().withHeader("Accept", METADATA_LIST).get(nested.path(namespace, "full")).failure(406);
  }

  @ParameterizedTest
  @ValueSource(strings = {TABLE, METADATA})
  void watchEventsEqualTheApiservers(String accept) {
    String other = cluster.namespace();
    String start = version(typed.create(other, "mark"));
    try (Watch ours =
            skim.api()
                .withHeader("Accept", accept)
                .watch(typed.path(other), "resourceVersion", start);
        Watch theirs =
            cluster
                .admin()
                .withHeader("Accept", accept)
                .watch(typed.path(other), "resourceVersion", start)) {
      typed.create(other, "a", "{'spec': {'value': 1}}");
      typed.patch(other, "a", "{'spec': {'value': true}}");
      typed.delete(other, "a");

      assertThat(withoutDescriptions(ours.awaitChanges(3)))
          .isEqualTo(withoutDescriptions(theirs.awaitChanges(3)));
    }
  }

  /** The apiserver describes the Name column in a paragraph of its own. */
  private static List<Event> withoutDescriptions(List<Event> events) {
    events.forEach(
        event ->
            event
                .object()
                .findParents("description")
                .forEach(column -> ((ObjectNode) column).remove("description")));
    return events;
  }

  private static void assertSameCells(Crd crd) {
    JsonNode ours = ours(TABLE, crd.path(namespace));
    JsonNode theirs = theirs(TABLE, crd.path(namespace));
    List<JsonNode> columns = elements(theirs.get("columnDefinitions"));
    assertThat(elements(ours.get("columnDefinitions")).stream().skip(1))
        .containsExactlyElementsOf(columns.subList(1, columns.size()));
    assertThat(ours.get("rows")).hasSameSizeAs(theirs.get("rows"));
    SoftAssertions softly = new SoftAssertions();
    for (int row = 0; row < theirs.get("rows").size(); row++) {
      for (int column = 0; column < columns.size(); column++) {
        String cell = "/rows/%d/cells/%d".formatted(row, column);
        softly
            .assertThat((Object) ours.at(cell))
            .as("row %d, column %s", row, columns.get(column).get("name"))
            .isEqualTo(theirs.at(cell));
      }
    }
    softly.assertAll();
  }

  private static JsonNode ours(String accept, String path, String... query) {
    return skim.api().withHeader("Accept", accept).get(path, query).ok().json();
  }

  private static JsonNode theirs(String accept, String path, String... query) {
    return cluster.admin().withHeader("Accept", accept).get(path, query).ok().json();
  }
}
