package dev.kubeskim.it;

import static dev.kubeskim.testbed.Json.elements;
import static dev.kubeskim.testbed.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.jsonpath.JsonPath;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Skim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Printer columns beside the apiserver's. {@code -Dcolumns.rounds=N} tries N times as many. */
class PrinterColumnsIT {
  private static final String TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io";
  private static final int ROUNDS = Integer.getInteger("columns.rounds", 1);
  private static final int PATHS = 1000;
  private static final int OBJECTS = 50;
  private static final int MALFORMED = 25;
  private static final List<String> OTHER_TYPES = List.of("integer", "number", "boolean", "date");

  private static final ControlPlane cluster = ControlPlane.shared();
  private static final List<Crd> generated = new ArrayList<>();
  private static Crd parts;
  private static Crd cut;
  private static Crd deep;
  private static String namespace;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    namespace = cluster.namespace();
    parts =
        cluster
            .crd()
            .column("Filter", "string", ".spec.parts[?(@.k==\"x\")]")
            .column("Empty", "string", ".spec.parts[].k")
            .install();
    parts.create(namespace, "full", "{'spec': {'parts': [{'k': 'w'}, {'k': 'x'}]}}");
    parts.create(namespace, "null", "{'spec': {'parts': null}}");
    cut =
        cluster
            .crd()
            .column("Before", "string", ".spec.a")
            .column("Malformed", "string", ".spec[\"a\"]")
            .column("After", "string", ".spec.a")
            .install();
    cut.create(namespace, "one", "{'spec': {'a': 1}}");
    deep =
        cluster
            .crd()
            .column("Leaf", "string", ".spec..leaf")
            .column("Whole", "string", ".spec")
            .install();
    String nest = "{'a': [".repeat(1500) + "{'leaf': '<'}" + "]}".repeat(1500);
    String object =
        "{'apiVersion': '%s', 'kind': '%s', 'metadata': {'name': 'one'}, 'spec': %s}"
            .formatted(deep.apiVersion(), deep.kind(), nest);
    cluster
        .admin()
        .send("POST", deep.path(namespace), "application/json", object.replace('\'', '"'))
        .ok();
    Skim.Builder builder =
        Skim.on(cluster).resource("parts", parts).resource("cut", cut).resource("deep", deep);
    for (int seed : seeds().toArray()) {
      generated.add(generate(seed));
      builder.resource("seed" + seed, generated.get(seed));
    }
    skim = builder.start();
  }

  static IntStream seeds() {
    return IntStream.range(0, 2 * ROUNDS);
  }

  private static Crd generate(int seed) {
    Dice dice = new Dice(seed);
    JsonPaths generator = new JsonPaths(dice, seed % 2 == 1);
    Crd crd = cluster.crd();
    Stream.generate(generator::path)
        .filter(PrinterColumnsIT::parses)
        .distinct()
        .limit(PATHS)
        .forEach(path -> crd.column(path, dice.oneIn(4) ? dice.any(OTHER_TYPES) : "string", path));
    List<JsonNode> specs = Stream.generate(generator::spec).limit(OBJECTS).toList();
    crd.install().createMany(namespace, OBJECTS, i -> Map.of("spec", specs.get(i)));
    return crd;
  }

  @Test
  void aFilterOnNullAndAnEmptyIndexGiveTheApiserversCells() {
    assertThat(cells(skim.api(), parts))
        .isEqualTo(cells(cluster.admin(), parts))
        .containsExactly(json("['full', '{\"k\":\"x\"}', 'w']"), json("['null', null, null]"));
  }

  @Test
  void theColumnsEndBeforeAPathThatDoesNotParse() {
    assertThat(cells(skim.api(), cut))
        .isEqualTo(cells(cluster.admin(), cut))
        .containsExactly(json("['one', '1']"));
  }

  @Test
  void aDeepObjectHasTheApiserversCells() {
    assertThat(cells(skim.api(), deep)).isEqualTo(cells(cluster.admin(), deep));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void generatedPathsGiveTheApiserversCells(int seed) {
    Crd crd = generated.get(seed);
    List<String> columns = columns(skim.api(), crd.path(namespace));
    assertThat(columns).hasSize(1 + PATHS);
    assertThat(columns.stream().skip(columns(cluster.admin(), crd.path(namespace)).size()).limit(1))
        .as("the first path that the apiserver does not parse")
        .isEmpty();

    List<JsonNode> objects = cluster.admin().get(crd.path(namespace)).items();
    List<JsonNode> ours = cells(skim.api(), crd);
    List<JsonNode> theirs = cells(cluster.admin(), crd);
    List<String> differences = new ArrayList<>();
    int filled = 0;
    for (int row = 0; row < OBJECTS; row++) {
      for (int column = 1; column <= PATHS; column++) {
        JsonNode our = ours.get(row).get(column);
        JsonNode their = theirs.get(row).get(column);
        filled += their.isNull() ? 0 : 1;
        if (!our.equals(their) && differences.size() < 10) {
          JsonNode spec = objects.get(row).get("spec");
          differences.add(
              "%s of %s is %s, not %s%n".formatted(columns.get(column), spec, their, our));
        }
      }
    }
    assertThat(differences).isEmpty();
    assertThat(filled).as("cells with a value").isGreaterThan(PATHS * OBJECTS / 25);
  }

  /** Each path has a version of the CRD to itself, since it hides the columns after it. */
  @ParameterizedTest
  @MethodSource("seeds")
  void whatWeDoNotParseTheApiserverDoesNotEither(int seed) {
    List<String> paths =
        Stream.generate(new JsonPaths(new Dice(-1 - seed), true)::path)
            .filter(path -> !parses(path))
            .limit(MALFORMED)
            .toList();
    Crd crd = cluster.crd();
    for (int i = 0; i < MALFORMED; i++) {
      crd.version("v" + (i + 2), ".kind", paths.get(i));
    }
    crd.install();

    for (int i = 0; i < MALFORMED; i++) {
      String list = "/apis/%s/v%d/%s".formatted(crd.group(), i + 2, crd.plural());
      assertThat(columns(cluster.admin(), list)).containsExactly("Name", ".kind");
    }
    crd.uninstall();
  }

  private static boolean parses(String path) {
    try {
      JsonPath.parse(path);
      return true;
    } catch (SyntaxException e) {
      return false;
    }
  }

  private static List<String> columns(Http server, String path) {
    return table(server, path).get("columnDefinitions").findValuesAsText("name");
  }

  private static List<JsonNode> cells(Http server, Crd crd) {
    return elements(table(server, crd.path(namespace)).get("rows")).stream()
        .map(row -> row.get("cells"))
        .toList();
  }

  private static JsonNode table(Http server, String path) {
    return server.withHeader("Accept", TABLE).get(path, "includeObject", "None").ok().json();
  }
}
