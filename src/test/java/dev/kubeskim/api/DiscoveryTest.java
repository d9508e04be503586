package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.ok;
import static dev.kubeskim.testbed.Eventually.eventually;
import static dev.kubeskim.testbed.Json.json;
import static io.restassured.RestAssured.given;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasSize;

import dev.kubeskim.cache.SyncState;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The documents that describe what is cached, and the API itself. */
@QuarkusTest
class DiscoveryTest {
  @Inject Caches caches;
  private Feed widgets;

  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
  }

  @Test
  void versionIsTheApiservers() {
    eventually(() -> assertThat(body(get("/version"))).isEqualTo(json(SilentSources.VERSION)));
  }

  @Test
  void groupsAreThoseThatAreCached() {
    caches.add("kept").sync();
    caches.add("scoped").sync();
    caches.add("nodes").sync();

    get("/apis").then().body("groups.name", contains("example.com", "example.org"));
    get("/apis/example.com")
        .then()
        .body("preferredVersion.groupVersion", equalTo("example.com/v1"));
    get("/apis/example.com/v1").then().body("resources.name", contains("widgets", "gadgets"));
    get("/api").then().body("versions", contains("v1"));
    get("/api/v1")
        .then()
        .body("resources.name", contains("nodes"), "resources.namespaced", contains(false));
  }

  @Test
  void aResourceHasOnlyTheVerbsThatRead() {
    assertThat(body(get("/apis/example.com/v1")))
        .isEqualTo(
            json(
                """
                {'kind': 'APIResourceList', 'apiVersion': 'v1', 'groupVersion': 'example.com/v1',
                 'resources': [{'name': 'widgets', 'singularName': 'widget', 'kind': 'Widget',
                                'namespaced': true, 'verbs': ['get', 'list', 'watch']}]}
                """));
  }

  @ParameterizedTest
  @ValueSource(strings = {"/api/v1", "/apis/apps", "/apis/example.com/v2", "/", "/q/metrics"})
  void anyOtherDocumentGets404(String path) {
    failure(404, get(path));
  }

  @Test
  void discoveryWaitsForARequiredResourceButNotForAnOptionalOne() {
    caches.add("nodes");
    ok(get("/apis"));

    caches.add("kept");
    Response refused = get("/apis");

    assertThat(failure(503, refused)).contains("gadgets.example.com");
    assertThat(refused.header("Retry-After")).isEqualTo("1");
  }

  @Test
  void afterAStartInAnOutageDiscoveryHasWhatCameFromDisk() {
    caches.onlyUnsynced("widgets").loadInOutage();
    caches.add("kept");

    get("/apis/example.com/v1").then().body("resources.name", contains("widgets"));
  }

  @Test
  void aResourceWhoseCrdIsGoneIsLeftOut() {
    widgets.store().drop(SyncState.ABSENT, "its CRD is gone");

    get("/apis").then().body("groups", hasSize(0));
  }

  @Test
  void discoveryIsJsonAlone() {
    String aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

    failure(406, given().header("Accept", aggregated).get("/apis"));
    given()
        .header("Accept", aggregated + ",application/json")
        .get("/apis")
        .then()
        .body("kind", equalTo("APIGroupList"));
  }

  @Test
  void theOpenApiDescriptionIsServed() throws IOException {
    assertThat(ok(get("/openapi.yaml")).asByteArray())
        .isEqualTo(
            Files.readAllBytes(Path.of("src/main/resources/dev/kubeskim/handler/openapi.yaml")));
  }
}
