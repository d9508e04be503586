package dev.kubeskim.api;

import static io.restassured.RestAssured.given;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import io.restassured.RestAssured;
import io.restassured.response.Response;
import io.restassured.specification.RequestSpecification;
import java.util.List;

/** Short ways to ask the service, and to read its answers. */
public final class Api {
  static final String TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io";
  static final String METADATA = "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io";
  static final String METADATA_LIST =
      "application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io";

  private Api() {}

  /** A request with a query such as {@code a=b&c=d}, whose names and values are encoded here. */
  static RequestSpecification query(String query) {
    RequestSpecification request = given();
    for (String pair : query.isEmpty() ? new String[0] : query.split("&", -1)) {
      String[] parts = pair.split("=", 2);
      request.queryParam(parts[0], parts[1]);
    }
    return request;
  }

  public static Response get(String path) {
    return given().get(path);
  }

  static Response get(String path, String query) {
    return query(query).get(path);
  }

  /** A client for watches and held requests, since REST Assured waits for the whole response. */
  public static Http streaming() {
    return Http.at("http://127.0.0.1:" + RestAssured.port);
  }

  @CanIgnoreReturnValue
  static Response ok(Response response) {
    assertThat(response.statusCode()).as(response::asString).isEqualTo(200);
    return response;
  }

  /** The body of a 200, with its numbers exact. */
  static JsonNode body(Response response) {
    return Json.parse(ok(response).asString());
  }

  public static List<String> names(Response list) {
    return Json.elements(body(list).path("items")).stream().map(Json::name).toList();
  }

  /** Asserts a Kubernetes Status with this code, and gives its message. */
  @CanIgnoreReturnValue
  public static String failure(int code, Response response) {
    assertThat(response.statusCode()).as(response::asString).isEqualTo(code);
    JsonNode status = Json.parse(response.asString());
    assertThat(status.path("kind").asText()).isEqualTo("Status");
    assertThat(status.path("code").asInt()).isEqualTo(code);
    return status.path("message").asText();
  }
}
