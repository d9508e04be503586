package dev.kubeskim.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.kubeskim.cli.SurveyReport.Format;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.Variables;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ServiceAccount;
import dev.kubeskim.upstream.ClusterReader.RefusedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The verdicts of {@code check --cluster}. */
class SurveyTest {
  private static final String KILNS = "kilns.works.example";
  private static final String POTS = "pots.works.example";

  private final FakeCluster cluster = new FakeCluster();
  private final List<String> said = new ArrayList<>();
  private final Findings findings = new Findings(said::add);
  private ServiceAccount account;
  @TempDir Path folder;

  @BeforeEach
  void fillTheCluster() {
    cluster.serve(true, KILNS, POTS);
    cluster.serve(false, "namespaces", "sites.works.example");
    cluster.definitions.put(KILNS, withSpec("'heat': {'type': 'integer'}, 'fuel': {}"));
    cluster.definitions.put(POTS, withSpec("'glaze': {'type': 'string'}"));
    cluster.definitions.put("sites.works.example", withSpec(""));
    cluster.put(KILNS, "east", "a", "{'heat': 900}");
    cluster.put(KILNS, "west", "b", "{'heat': 1200}");
    cluster.put(POTS, "east", "c", "{'glaze': '%s'}".formatted("x".repeat(5000)));
    cluster.put("namespaces", "", "east", "{}");
  }

  @Test
  void theLargestComesFirstAndEachFormatHasTheLimit() throws IOException {
    SurveyReport report = check("a.resource=*.works.example;a.keep=spec.heat,spec.glaze");

    assertThat(said).isEmpty();
    assertThat(report.as(Format.TEXT))
        .containsPattern("FIELDS\na/pots.works.example +1 +5.0 KiB .* spec.glaze 98%")
        .containsPattern("\ntotal +3 ")
        .endsWith("limit to 212Mi. Outside a container, set JAVA_OPTS=-Xmx64m.\n");
    assertThat(report.as(Format.LIMIT)).isEqualTo("212Mi\n");
    JsonValue json = FakeCluster.json(report.as(Format.JSON));
    assertThat(json.get("memoryLimit").text()).isEqualTo("212Mi");
    assertThat(json.get("resources").elements())
        .map(each -> each.get("resource").text() + " " + each.get("objects"))
        .containsExactly(POTS + " 1", KILNS + " 2", "sites.works.example 0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a.resource=kilms.works.example                     | 2 | does not serve kilms.works.example
          a.resource=kilms.works.example;a.optional=true     | 0 | it is optional
          a.resource=*.work.example                          | 2 | anything in *.work.example
          a.resource=*.works.example;a.exclude=pot5          | 0 | a.exclude: the wildcards cover no pot5
          a.resource=*.works.example;a.namespaces=east       | 0 | sites.works.example is not cached
          a.resource=*.works.example;skim.limits.resources=2 | 0 | no room for a/sites.works.example
          a.resource=kilns;b.resource=kiln                   | 2 | both mean kilns.works.example
          a.resource=sites;a.namespaces=east                 | 2 | remove skim.resources.a.namespaces
          a.resource=sites;a.namespace-selector=x            | 2 | remove skim.resources.a.namespace-selector
          a.resource=kilns;a.keep=spec.glaze                 | 2 | a.keep: spec.glaze is ruled out by the schema of kilns
          a.resource=kilns;a.drop=spec.glaze                 | 2 | a.drop: spec.glaze is ruled out
          a.resource=kilns;a.indexes=spec.glaze              | 2 | a.indexes: spec.glaze is ruled out
          a.resource=*.works.example;a.keep=spec.heet        | 2 | ruled out by all 3 schemas
          a.resource=*.works.example;a.keep=spec.fuel        | 0 | spec.fuel matches no object
          a.resource=pots;a.max-bytes=4Ki                    | 2 | it is 4.0 KiB, but pots.works.example needs 5.0 KiB
          """)
  void eachFindingIsOneLineAndOnlyAnErrorWithholdsTheLimit(String lines, int status, String line)
      throws IOException {
    SurveyReport report = check(lines);

    assertThat(said).singleElement().asString().contains(line);
    assertThat(findings.exitStatus()).isEqualTo(status);
    for (Format format : Format.values()) {
      assertThat(report.as(format).contains("212Mi")).as("%s", format).isEqualTo(status == 0);
    }
  }

  @Test
  void aSelectorCountsOnlyItsNamespacesAndNeedsRightsInTheWholeCluster() throws IOException {
    assertThat(check("a.resource=kilns;a.namespace-selector=tier").measured())
        .map(each -> each.spec().name() + " " + each.objects())
        .containsExactly("namespaces with tier 1", "a 1");

    cluster.denied = action -> action.verb().equals("watch") && action.namespace().isEmpty();
    check("a.resource=kilns;a.namespace-selector=tier");

    assertThat(String.join("\n", findings.errors()))
        .contains("may not watch namespaces in the cluster", "watch " + KILNS + " in the cluster");
  }

  @ParameterizedTest
  @CsvSource({
    "false, west,      list watch, 2, 'may not list or watch kilns.works.example in west;'",
    "true,  west,      list watch, 0, left out and not sized",
    "true,  west,      watch,      2, may not watch",
    "true,  east west, list,       2, cannot be listed in any of them"
  })
  void anOptionalNamespaceMayBeForbidden(
      boolean optional, String namespaces, String verbs, int status, String line)
      throws IOException {
    cluster.denied =
        action -> namespaces.contains(action.namespace()) && verbs.contains(action.verb());

    check("a.resource=kilns;a.namespaces=east,west;a.optional-namespaces=" + optional);

    assertThat(said).last().asString().contains(line);
    assertThat(findings.exitStatus()).isEqualTo(status);
  }

  @Test
  void aClusterWideRightSparesTheReviewsOfEachNamespace() throws IOException {
    assertThat(check("a.resource=kilns;a.namespaces=east,west,north").measured().get(0).objects())
        .isEqualTo(2);
    assertThat(cluster.reviews).isEqualTo(2);
  }

  @Test
  void theLimitHasRoomForManyStoresThoughTheyAreEmpty() throws IOException {
    String namespaces = IntStream.range(0, 1000).mapToObj(i -> "n" + i).collect(joining(","));

    assertThat(check("a.resource=kilns,pots;a.namespaces=" + namespaces).as(Format.TEXT))
        .contains("-Xmx122m");
  }

  @Test
  void aRightOnOneNameIsEnoughForThatName() throws IOException {
    cluster.denied = action -> !action.name().equals("a");

    check("a.resource=kilns;a.field-selector=metadata.name=a");

    assertThat(said).isEmpty();
  }

  @Test
  void aFleetNeedsTheRightsToItsLeases() throws IOException {
    account = new ServiceAccount("ops", "skim");
    cluster.denied = action -> action.resource().equals("leases") && !action.verb().equals("list");

    check("a.resource=kilns;skim.fleet=ops/skim");

    assertThat(said)
        .singleElement()
        .asString()
        .contains("may not create or update or delete Leases in ops");
  }

  @Test
  void checkingCallersNeedsTheRightToReviewThem() throws IOException {
    account = new ServiceAccount("ops", "skim");
    cluster.denied = action -> action.resource().equals("tokenreviews");

    check("a.resource=kilns;skim.auth.mode=kubernetes");

    assertThat(said).singleElement().asString().contains("ops:skim may not create tokenreviews");
  }

  @ParameterizedTest
  @CsvSource({
    "reviews,             405, false, 0, no right but that to list is tested",
    "reviews,             403, true,  2, its rights cannot be tested",
    "reviews,             429, false, 1, rights are not tested",
    "definitions,         403, false, 0, not held against the schema",
    "kilns.works.example, 400, false, 2, scripted",
    "kilns.works.example, 403, false, 2, scripted",
    "kilns.works.example, 500, false, 1, scripted"
  })
  void aRefusalIsSaidAndTheCheckGoesOn(
      String question, int code, boolean forAccount, int status, String line) throws IOException {
    account = forAccount ? new ServiceAccount("ops", "skim") : null;
    cluster.failures.put(question, new RefusedException(code, "scripted"));

    SurveyReport report = check("a.resource=kilns;a.keep=spec.heat;b.resource=pots");

    assertThat(said).singleElement().asString().contains(line);
    assertThat(findings.exitStatus()).isEqualTo(status);
    assertThat(report.measured()).last().extracting(Measurement::objects).isEqualTo(1L);
  }

  @Test
  void aClusterThatDoesNotAnswerEndsTheCheck() {
    cluster.failures.put(KILNS, new IOException("no answer"));

    assertThatIOException().isThrownBy(() -> check("a.resource=kilns;b.resource=pots"));
  }

  @Test
  void aGroupThatDoesNotAnswerIsNotTakenForEmpty() throws IOException {
    cluster.unanswered.add("other.example");

    assertThat(check("a.resource=*.*.example").as(Format.LIMIT)).isEmpty();
    assertThat(findings.exitStatus()).isOne();
  }

  @Test
  void aGroupThatIsExcludedNeedNotAnswer() throws IOException {
    cluster.unanswered.add("other.example");

    check("a.resource=*.*.example;a.exclude=*.other.example");

    assertThat(said).isEmpty();
  }

  @Test
  void aFieldsNameCannotSteerTheTerminal() throws IOException {
    cluster.put(KILNS, "east", "odd", "{'a\\u001b[2J\\nb': '%s'}".formatted("x".repeat(500)));

    assertThat(check("a.resource=kilns").as(Format.TEXT)).contains("a [2J b").hasLineCount(4);
  }

  private SurveyReport check(String lines) throws IOException {
    Files.write(
        folder.resolve("application.properties"),
        Stream.of(lines.split(";", -1))
            .map(line -> line.startsWith("skim.") ? line : "skim.resources." + line)
            .toList());
    Settings settings = Variables.read(folder, Map.of());
    return new SurveyReport(
        settings, new Survey(settings, cluster, account, findings).run(), findings);
  }

  private static JsonValue withSpec(String properties) {
    return FakeCluster.definition(
        "{'properties': {'spec': {'properties': {%s}}}}".formatted(properties));
  }
}
