package dev.kubeskim.it;

import static dev.kubeskim.testbed.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TrimmingIT {
  private static final String BODY =
      """
      {'metadata': {
         'labels': {'app': 'shop'}, 'finalizers': ['example.com/hold'],
         'annotations': {'example.com/owner': 'ops', 'note': 'x',
                         'kubectl.kubernetes.io/last-applied-configuration': '{}'}},
       'spec': {'size': 3, 'secret': 's',
                'containers': [{'name': 'a', 'image': 'i', 'env': 'e'}, {'name': 'b'}]},
       'status': {'conditions': [{'type': 'Synced', 'status': 'False'},
                                 {'type': 'Ready', 'status': 'True'}]}}
      """;

  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String namespace = cluster.namespace();
  private static final Crd plain = cluster.crd().install();
  private static final Crd kept = cluster.crd().install();
  private static final Crd dropped = cluster.crd().install();

  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    List<Crd> all = List.of(plain, kept, dropped);
    all.forEach(crd -> crd.create(namespace, "listed", BODY));
    skim =
        Skim.on(cluster)
            .resource("plain", plain)
            .resource(
                "kept",
                kept,
                "keep= .spec.size , spec.containers[*], spec.absent,"
                    + " metadata.annotations['example.com/owner']",
                "drop=spec.containers.env")
            .resource("dropped", dropped, "drop=spec.secret,status", "strip-bookkeeping=false")
            .start();
    all.forEach(crd -> crd.create(namespace, "watched", BODY));
    all.forEach(skim::awaitEqualTo);
  }

  @ParameterizedTest
  @ValueSource(strings = {"listed", "watched"})
  void bookkeepingIsStrippedByDefault(String name) {
    ObjectNode expected = original(plain, name);
    assertThat(expected.withObject("/metadata").remove("managedFields")).isNotEmpty();
    expected.withObject("/metadata/annotations").retain("example.com/owner", "note");

    assertServed(plain, expected, "bookkeeping");
  }

  @ParameterizedTest
  @ValueSource(strings = {"listed", "watched"})
  void keepLeavesItsPathsAndTheAlwaysKeptAndThenDropApplies(String name) {
    ObjectNode expected = original(kept, name).retain("apiVersion", "kind", "metadata");
    expected.withObject("/metadata").remove(List.of("managedFields", "finalizers"));
    expected.withObject("/metadata/annotations").retain("example.com/owner");
    expected.set(
        "spec", json("{'size': 3, 'containers': [{'name': 'a', 'image': 'i'}, {'name': 'b'}]}"));

    assertServed(kept, expected, "bookkeeping,keep,drop");
  }

  @ParameterizedTest
  @ValueSource(strings = {"listed", "watched"})
  void dropRemovesItsPathsAndNothingElse(String name) {
    ObjectNode expected = original(dropped, name).without("status");
    expected.withObject("/spec").remove("secret");

    assertServed(dropped, expected, "drop");
  }

  @Test
  void watchersAreNotifiedOfTheTrimmedObjectAlone() {
    String own = cluster.namespace();
    try (Watch watch = skim.api().watch(kept.path(own))) {
      kept.create(own, "doomed", BODY);
      kept.delete(own, "doomed");
      kept.patch(own, "doomed", "{'metadata': {'finalizers': null}}");
      JsonNode last = watch.await("DELETED doomed").object();

      assertThat(watch.header("Skim-Trimmed")).isEqualTo("bookkeeping,keep,drop");
      assertThat(last.path("metadata").has("deletionTimestamp")).isTrue();
      assertThat(watch.changes())
          .map(event -> event.object().toString())
          .allSatisfy(text -> assertThat(text).contains("image").doesNotContain("secret", "env"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          spec.size                            | {'spec': {'size': 3}}
          .spec.size, spec.secret              | {'spec': {'size': 3, 'secret': 's'}}
          spec.absent,spec.size.deeper         | {}
          spec.containers.image                | {'spec': {'containers': [{'image': 'i'}, {}]}}
          spec.containers[*].image             | {'spec': {'containers': [{'image': 'i'}, {}]}}
          status.conditions[type=Ready].status | {'status': {'conditions': [{'status': 'True'}]}}
          metadata.labels                      | {'metadata': {'labels': {'app': 'shop'}}}
          metadata.annotations['example.com/owner'] | {'metadata': {'annotations': {'example.com/owner': 'ops'}}}
          metadata.annotations.example\\.com/owner  | {'metadata': {'annotations': {'example.com/owner': 'ops'}}}
          """)
  void fieldsGivesJustThoseAndTheIdentity(String fields, String projection) {
    assertServed(plain, withIdentity(plain, projection), "bookkeeping,fields", "fields", fields);
  }

  @Test
  void fieldsGivesWhatIsKeptOfAPartlyKeptField() {
    String spec = "{'size': 3, 'containers': [{'name': 'a', 'image': 'i'}, {'name': 'b'}]}";

    assertServed(
        kept,
        withIdentity(kept, "{'spec': " + spec + "}"),
        "bookkeeping,keep,drop,fields",
        "fields",
        "spec");
  }

  @ParameterizedTest
  @CsvSource({
    "fields, spec.secret, '', keep",
    "fields, spec.containers.env, '', drop",
    "fieldSelector, status.phase, =Ready, keep",
    "fieldSelector, spec.containers.env, !=e, drop",
    "sortBy, spec.secret, '', keep"
  })
  void aQueryOnATrimmedFieldIs400NamingTheFieldAndTheSetting(
      String parameter, String field, String test, String setting) {
    assertThat(skim.api().get(kept.path(), parameter, field + test).failure(400))
        .contains(parameter, field, "skim.resources.kept." + setting);
  }

  @Test
  void aQueryOnBookkeepingIs400OnlyWhereThatIsStripped() {
    assertThat(skim.api().get(plain.path(), "fields", "metadata.managedFields").failure(400))
        .contains("metadata.managedFields", "skim.resources.plain.strip-bookkeeping");
    skim.api().get(dropped.path(), "fields", "metadata.managedFields").ok();
  }

  private static void assertServed(Crd crd, JsonNode expected, String trimmed, String... query) {
    Reply get = skim.api().get(crd.path(namespace, Json.name(expected)), query).ok();
    Reply list = skim.api().get(crd.path(namespace), query);

    assertThat(get.json()).isEqualTo(expected);
    assertThat(list.items()).contains(expected);
    assertThat(List.of(get, list)).map(reply -> reply.header("Skim-Trimmed")).containsOnly(trimmed);
  }

  private static JsonNode withIdentity(Crd crd, String body) {
    ObjectNode original = original(crd, "listed");
    ObjectNode object = (ObjectNode) json(body);
    object
        .withObject("/metadata")
        .setAll(
            original.withObject("/metadata").retain("name", "namespace", "uid", "resourceVersion"));
    return object.setAll(original.retain("apiVersion", "kind"));
  }

  private static ObjectNode original(Crd crd, String name) {
    return (ObjectNode) cluster.admin().get(crd.path(namespace, name)).ok().json();
  }
}
