package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.streaming;
import static io.restassured.RestAssured.given;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.quarkus.test.junit.QuarkusTest;
import io.restassured.http.Header;
import io.restassured.response.Response;
import io.vertx.core.http.UpgradeRejectedException;
import jakarta.inject.Inject;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What keeps web pages and writes out of an unauthenticated service on loopback. */
@QuarkusTest
class GuardsTest {
  @Inject Caches caches;
  private String path;

  @BeforeEach
  void fill() {
    Feed widgets = caches.only("widgets");
    widgets.put("a", "{}");
    path = widgets.path("default");
  }

  @ParameterizedTest
  @CsvSource({
    "localhost, 200",
    "LOCALHOST:8080, 200",
    "127.0.0.1:8080, 200",
    "[::1]:8080, 200",
    "example.com, 403",
    "localhost.example.com, 403",
    "127.0.0.1.example.com:8080, 403",
    "under_score.example.com, 403"
  })
  void onlyLoopbackHostNamesAreAccepted(String host, int status) {
    given().header("Host", host).get(path).then().statusCode(status);
    given().header("Host", host).get("/apis").then().statusCode(status);
  }

  @ParameterizedTest
  @ValueSource(strings = {"https://example.com", "http://127.0.0.1:1", "null"})
  void aWebSocketFromAnotherOriginIsRefused(String origin) {
    assertThatThrownBy(() -> streaming().withHeader("Origin", origin).watchWebSocket(path))
        .rootCause()
        .isInstanceOfSatisfying(
            UpgradeRejectedException.class,
            refusal -> assertThat(refusal.getStatus()).isEqualTo(403));
  }

  /** Discovery goes on through Quarkus's own routes, where a CORS filter would be. */
  @ParameterizedTest
  @ValueSource(strings = {"/apis/example.com/v1/widgets", "/apis"})
  void noOtherOriginIsGivenLeaveToRead(String target) {
    Response read = given().header("Origin", "https://example.com").get(target);
    Response preflight =
        given()
            .header("Origin", "https://example.com")
            .header("Access-Control-Request-Method", "GET")
            .options(target);

    assertThat(body(read)).isEqualTo(body(get(target)));
    failure(405, preflight);
    for (Response response : List.of(read, preflight)) {
      assertThat(response.headers().asList())
          .map(Header::getName)
          .noneMatch(name -> name.matches("(?i)Access-Control-Allow-.*"));
    }
  }

  @ParameterizedTest
  @CsvSource({"POST, ''", "PUT, /a", "PATCH, /a", "DELETE, /a", "DELETE, ''"})
  void everyWriteGets405(String method, String object) {
    Response refused =
        given().contentType("application/json").body("{}").request(method, path + object);

    assertThat(failure(405, refused)).contains("read-only");
    assertThat(refused.header("Allow")).isEqualTo("GET, HEAD");
  }

  @Test
  void impersonationIsRefusedRatherThanIgnored() {
    assertThat(failure(400, given().header("Impersonate-User", "other").get(path)))
        .contains("Impersonate-");
  }
}
