package dev.kubeskim.api;

import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.ok;
import static io.restassured.RestAssured.given;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;

import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The limits on one request, each from both sides. */
@QuarkusTest
class SizeLimitsTest {
  private static final int KIB = 1024;

  @Inject Caches caches;
  private Feed widgets;
  private String path;

  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
    widgets.put("a", "{}");
    path = widgets.path("default");
  }

  @Test
  void theUrlIsLimited() {
    String query = "fieldSelector=spec.name=" + "x".repeat(31 * KIB);

    ok(get(path, query));
    assertThat(failure(414, get(path, query + "x".repeat(KIB)))).contains("URL", "32768");
  }

  @Test
  void headersAreLimited() {
    ok(given().header("Padding", "x".repeat(31 * KIB)).get(path));
    Response refused =
        given().headers("Padding", "x".repeat(31 * KIB), "More", "x".repeat(KIB)).get(path);

    assertThat(failure(431, refused)).contains("headers", "32768");
  }

  @Test
  void past256KibTheRefusalHasNoBody() {
    String padding = "x".repeat(256 * KIB);

    get(path, "labelSelector=" + padding).then().statusCode(414).body(equalTo(""));
    given().header("Padding", padding).get(path).then().statusCode(431).body(equalTo(""));
  }

  @Test
  void aBodyIsLimited() {
    ok(given().body("x".repeat(KIB)).get(path));
    assertThat(failure(413, given().body("x".repeat(KIB + 1)).get(path))).contains("body", "1024");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "labelSelector a%d=b , 64",
        "fieldSelector spec.a%d=b , 64",
        "fields spec.a%d , 128",
        "sortBy spec.a%d , 128",
        "fields a%d . 32",
        "sortBy a%d . 32"
      })
  void termsPathsAndStepsAreLimited(String parameter, String part, String separator, int limit) {
    String most =
        parameter
            + "="
            + IntStream.range(0, limit).mapToObj(part::formatted).collect(joining(separator));

    ok(get(path, most));
    assertThat(failure(400, get(path, most + separator + part.formatted(limit))))
        .contains(parameter, "limit of " + limit);
  }

  @Test
  void aRowCannotMultiplyALargeValue() {
    widgets.put("a", Map.of("spec", Map.of("blob", "x".repeat(1024 * KIB))));
    String copies =
        IntStream.range(0, 128).mapToObj("c%d:spec.blob"::formatted).collect(joining(","));

    ok(get(widgets.object("a"), "format=rows&fields=spec,spec.blob"));
    assertThat(failure(400, get(widgets.object("a"), "format=rows&fields=" + copies)))
        .contains("fields", "limit");
  }
}
