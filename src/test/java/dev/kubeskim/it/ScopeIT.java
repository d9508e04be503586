package dev.kubeskim.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import java.net.URLDecoder;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which objects are cached, and what is said about all the others. */
class ScopeIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String first = cluster.namespace();
  private static final String second = cluster.namespace(first + "-b");
  private static final String outside = cluster.namespace();
  private static final Crd fenced = cluster.crd().install();
  private static final Crd selected = cluster.crd().install();
  private static final Crd forbidden = cluster.crd().install();
  private static final Crd absent = cluster.crd();

  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    List.of(first, second, outside).forEach(namespace -> fenced.create(namespace, "one"));
    selected.create(first, "gold", tier("gold"));
    selected.create(first, "iron", tier("iron"));
    selected.create(first, "excluded", tier("gold"));
    Account account = cluster.account(first);
    account.grantIn(first, fenced.rule("list", "watch"));
    account.grantIn(second, fenced.rule("list", "watch"));
    account.grant(selected.rule("list", "watch"), absent.rule("list", "watch"));
    skim =
        Skim.on(account.kubeconfig())
            .resource("fenced", fenced, "namespaces=" + first + ", " + second)
            .resource(
                "selected",
                selected,
                "label-selector=tier in (gold,silver)",
                "field-selector=metadata.name!=${EXCLUDED}")
            .resource("forbidden", forbidden, "optional=true")
            .resource("absent", absent, "optional=true")
            .env("EXCLUDED", "excluded")
            .start();
  }

  @Test
  void namespacedRolesAreEnoughForTheConfiguredNamespaces() {
    Reply list = skim.api().get(fenced.path());

    assertThat(list.keys()).containsExactly(second + "/one", first + "/one");
    assertThat(scope(list)).containsExactly("namespaces=" + first + "," + second);
    assertThat(skim.api().get(fenced.path(first)).keys()).containsExactly(first + "/one");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/one", "?watch=true"})
  void anotherNamespaceIs403NamingTheSetting(String suffix) {
    assertThat(skim.api().get(fenced.path(outside) + suffix).failure(403))
        .contains(outside, "skim.resources.fenced.namespaces");
  }

  @Test
  void onlyWhatMatchesBothUpstreamSelectorsIsCached() {
    Reply list = skim.api().get(selected.path(first));

    assertThat(list.names()).containsExactly("gold");
    assertThat(scope(list))
        .containsExactly(
            "labelSelector=tier in (gold,silver)", "fieldSelector=metadata.name!=excluded");
  }

  @Test
  void anObjectEntersAndLeavesWithTheUpstreamSelector() {
    String path = selected.path(second, "moving");
    selected.create(second, "moving", tier("iron"));

    selected.patch(second, "moving", tier("silver"));
    skim.eventually(() -> skim.api().get(path).ok());

    selected.patch(second, "moving", tier("iron"));
    skim.eventually(() -> skim.api().get(path).failure(404));
  }

  @Test
  void aMissingObjectIsTheApiservers404() {
    String path = fenced.path(first, "missing");

    assertThat(skim.api().get(path).expect(404).json()).isEqualTo(cluster.admin().get(path).json());
  }

  @Test
  void a404NamesTheUpstreamSelectorsThatMayBeHidingTheObject() {
    assertThat(skim.api().get(selected.path(first, "iron")).failure(404))
        .contains("\"iron\" not found", "tier in (gold,silver)", "metadata.name!=excluded");
  }

  @Test
  void anotherResourceVersionOrSubresourceIs403NamingTheSetting() {
    for (String path :
        List.of(
            "/api/v1/secrets",
            "/api/v1/namespaces/" + first,
            fenced.path().replace("widgets", "gadgets"),
            fenced.path().replace("/v1/", "/v2/"),
            fenced.path(first, "one") + "/status")) {
      assertThat(skim.api().get(path).failure(403))
          .containsPattern("skim\\.resources\\.\\w+\\.resource");
    }
  }

  @Test
  void aResourceThatMayNotBeListedIs503WithTheCauseAndNoRetryAfter() {
    assertThat(skim.awaitState("forbidden", "failed")).contains("cannot list");

    Reply reply = skim.api().get(forbidden.path());

    assertThat(reply.failure(503)).contains("cannot list");
    assertThat(reply.header("Retry-After")).isNull();
  }

  @Test
  void aResourceWhoseCrdIsAbsentIs404SayingSo() {
    assertThat(skim.awaitState("absent", "absent")).contains(absent.name());

    assertThat(skim.api().get(absent.path()).failure(404)).contains(absent.name());
  }

  @Test
  void readinessNamesEveryResourceAndDoesNotWaitForOptionalOnes() {
    JsonNode check = skim.management().get("/q/health/ready").ok().json().findParent("data");

    assertThat(check.path("name").asText()).isEqualTo("resources");
    assertThat(check.path("data").fieldNames())
        .toIterable()
        .containsExactlyInAnyOrder("fenced", "selected", "forbidden", "absent");
  }

  @ParameterizedTest
  @ValueSource(strings = {"POST", "PUT", "PATCH", "DELETE"})
  void aWriteIs405(String method) {
    for (String path : List.of(fenced.path(first), fenced.path(first, "one"), "/api/v1/secrets")) {
      Reply reply = skim.api().send(method, path, "application/json", "{}");

      assertThat(reply.failure(405)).contains("read-only");
      assertThat(reply.header("Allow")).isEqualTo("GET, HEAD");
    }
  }

  private static String tier(String tier) {
    return "{'metadata': {'labels': {'tier': '%s'}}}".formatted(tier);
  }

  private static Stream<String> scope(Reply reply) {
    return Stream.of(reply.header("Skim-Scope").split("&", -1))
        .map(pair -> URLDecoder.decode(pair, UTF_8));
  }
}
