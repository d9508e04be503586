package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Skim;
import java.net.http.HttpClient;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Gets and lists of whole objects, beside the apiserver's own. They pass a chain of two. */
class ReadsIT {
  private static final String PROTOBUF = "application/vnd.kubernetes.protobuf";

  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Crd widgets = cluster.crd().install();
  private static final Crd oddities = cluster.crd().install();
  private static final Crd global = cluster.crd().clusterScoped().install();
  private static final Resource configMaps = cluster.configMaps();
  private static final String namespace = cluster.namespace();

  /** As Go writes them, since that is what the apiserver sends. */
  private static final Map<String, String> ODD_VALUES =
      Map.of(
          "numbers", "[9007199254740993,-9223372036854775808,1e+21,1e-7,0.1]",
          "nothing", "[null,{},[],\"\",{\"a\":null}]",
          "text", "\"" + "😀é\\\"\\\\\\n".repeat(20_000) + "\"",
          "long-string", "\"" + "s".repeat(1 << 20) + "\"",
          "long-key", "{\"" + "k".repeat(1 << 20) + "\":1}",
          "deep-arrays", "[".repeat(5000) + "]".repeat(5000),
          "deep-objects", "{\"a\":".repeat(5000) + "1" + "}".repeat(5000));

  @AutoClose private static Skim upstream;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    widgets.create(namespace, "listed", "{'spec': {'size': 1}}");
    global.create("", "listed");
    configMaps.create(namespace, "listed", "{'data': {'a': 'b'}}");
    ODD_VALUES.forEach((name, value) -> createOddity("listed-" + name, value));
    Skim.Builder tier =
        Skim.on(cluster)
            .resource("widgets", widgets, "strip-bookkeeping=false")
            .resource("oddities", oddities, "keep=spec.value", "max-bytes=16M")
            .resource("global", global)
            .resource("maps", configMaps, "namespaces=" + namespace);
    upstream = tier.start();
    skim = tier.set("skim.upstream", upstream.api().url()).start();
  }

  @Test
  void anUntrimmedGetIsTheApiserversAndIsNotMarked() {
    String path = widgets.path(namespace, "listed");

    Reply reply = skim.api().get(path).ok();

    assertThat(reply.json()).isEqualTo(cluster.admin().get(path).json());
    assertThat(reply.header("Content-Type")).isEqualTo("application/json");
    assertThat(reply.header("Skim-Trimmed")).isNull();
    assertThat(reply.header("Skim-Scope")).isNull();
  }

  @Test
  void createUpdateAndDeleteShowInReads() {
    String own = cluster.namespace();
    String path = widgets.path(own, "changing");

    JsonNode created = widgets.create(own, "changing", "{'spec': {'size': 1}}");
    skim.eventually(() -> assertThat(skim.api().get(path).json()).isEqualTo(created));

    JsonNode updated = widgets.patch(own, "changing", "{'spec': {'size': 2}}");
    skim.eventually(() -> assertThat(skim.api().get(path).json()).isEqualTo(updated));
    assertThat(skim.api().get(widgets.path(own)).items()).containsExactly(updated);

    widgets.delete(own, "changing");
    skim.eventually(() -> skim.api().get(path).failure(404));
    assertThat(skim.api().get(widgets.path(own)).items()).isEmpty();
  }

  @Test
  void aClusterScopedResourceIsServedWithoutANamespace() {
    global.create("", "watched");

    skim.awaitEqualTo(global);
    assertThat(Json.key(skim.api().get(global.path("", "watched")).json())).isEqualTo("watched");
    skim.api().get(global.path(namespace, "watched")).failure(404);
  }

  @Test
  void everyObjectHasApiVersionAndKindWhetherItCameByListOrByWatch() {
    configMaps.create(namespace, "watched");
    String path = configMaps.path(namespace);
    assertThat(cluster.admin().get(path).items()).noneMatch(item -> item.has("kind"));

    skim.awaitEqualTo(configMaps, path);

    assertThat(skim.api().get(path).items()).map(ReadsIT::type).containsOnly("v1 ConfigMap");
    assertThat(List.of("listed", "watched"))
        .map(name -> type(skim.api().get(path + "/" + name).json()))
        .containsOnly("v1 ConfigMap");
  }

  @Test
  void aListHasTheApiserversTypeAndAVersion() {
    for (Resource resource : List.of(widgets, configMaps)) {
      Reply list = skim.api().get(resource.path(namespace));

      assertThat(type(list.json()))
          .isEqualTo(type(cluster.admin().get(resource.path(namespace)).json()));
      assertThat(Long.parseLong(list.version()))
          .isGreaterThanOrEqualTo(Long.parseLong(Json.version(list.items().get(0))));
    }
  }

  static Stream<String> oddValues() {
    return ODD_VALUES.keySet().stream().sorted();
  }

  @ParameterizedTest
  @MethodSource("oddValues")
  void anOddValueComesBackUnchanged(String name) {
    String value = ODD_VALUES.get(name);
    createOddity("watched-" + name, value);
    skim.eventually(() -> skim.api().head(oddities.path(namespace, "watched-" + name)).ok());

    for (String object : List.of("listed-" + name, "watched-" + name)) {
      for (String path :
          List.of(
              oddities.path(namespace, object),
              oddities.path(namespace, object) + "?fields=spec.value",
              oddities.path() + "?fieldSelector=metadata.name=" + object)) {
        String text = skim.api().get(path).ok().text();
        // Not AssertJ's contains, which would print megabytes.
        assertThat(text.contains("\"spec\":{\"value\":" + value + "}")).as(path).isTrue();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {PROTOBUF + ", application/json", PROTOBUF + ",*/*", "application/*"})
  void aClientThatAlsoTakesJsonGetsJson(String accept) {
    Reply reply = skim.api().withHeader("Accept", accept).get(widgets.path(namespace));

    assertThat(reply.header("Content-Type")).isEqualTo("application/json");
    assertThat(reply.names()).containsExactly("listed");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/listed", "?watch=true"})
  void protobufAloneGets406AndNotSilence(String suffix) {
    Reply reply = skim.api().withHeader("Accept", PROTOBUF).get(widgets.path(namespace) + suffix);

    assertThat(reply.failure(406)).contains("application/json");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/listed", "/listed?fields=spec", "/missing", "?labelSelector=("})
  void headIsAGetWithoutItsBody(String suffix) {
    Reply get = skim.api().get(widgets.path(namespace) + suffix);

    Reply head = skim.api().head(widgets.path(namespace) + suffix).expect(get.status());

    assertThat(head.bytes()).isEmpty();
    for (String header : List.of("Content-Type", "ETag", "Skim-Trimmed")) {
      assertThat(head.header(header)).as(header).isEqualTo(get.header(header));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "/api, 200",
    "/version, 200",
    "/openapi.yaml, 200",
    "/apis/no.such.group, 404",
    "/nope, 404"
  })
  void headHasNoBodyOverHttp2(String path, int status) {
    Http client = Http.overHttp2(skim.api().url());
    client.get("/version").ok();

    Reply head = client.head(path).expect(status);

    assertThat(head.protocol()).isEqualTo(HttpClient.Version.HTTP_2);
    assertThat(head.bytes()).isEmpty();
  }

  private static String type(JsonNode object) {
    return object.path("apiVersion").asText() + " " + object.path("kind").asText();
  }

  /** Sent as text, which keeps the digits and needs no deep recursion. */
  private static void createOddity(String name, String value) {
    String body =
        """
        {"apiVersion":"%s","kind":"Widget","metadata":{"name":"%s"},"spec":{"other":1,"value":%s}}
        """
            .formatted(oddities.apiVersion(), name, value);
    cluster.admin().send("POST", oddities.path(namespace), "application/json", body).ok();
  }
}
