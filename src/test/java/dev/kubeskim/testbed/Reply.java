package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayInputStream;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;

/** A complete HTTP response. */
public final class Reply {
  private final HttpResponse<byte[]> response;

  Reply(HttpResponse<byte[]> response) {
    this.response = response;
  }

  public int status() {
    return response.statusCode();
  }

  public HttpClient.Version protocol() {
    return response.version();
  }

  /** The first value of a header, or null. */
  public String header(String name) {
    return response.headers().firstValue(name).orElse(null);
  }

  public Map<String, List<String>> headers() {
    return response.headers().map();
  }

  public List<String> headers(String name) {
    return response.headers().allValues(name);
  }

  /** The body as it was sent, compressed or not. */
  public byte[] bytes() {
    return response.body();
  }

  /** The body, decompressed. */
  public String text() {
    if (bytes().length == 0 || !"gzip".equals(header("Content-Encoding"))) {
      return new String(bytes(), UTF_8);
    }
    return Unchecked.get(
        () -> {
          try (var body = new GZIPInputStream(new ByteArrayInputStream(bytes()))) {
            return new String(body.readAllBytes(), UTF_8);
          }
        });
  }

  public JsonNode json() {
    return Json.parse(text());
  }

  /** Asserts a 2xx status. */
  public Reply ok() {
    assertThat(status()).as("%s", this).isBetween(200, 299);
    return this;
  }

  public Reply expect(int status) {
    assertThat(status()).as("%s", this).isEqualTo(status);
    return this;
  }

  /** Asserts a Kubernetes Status with this code, and returns its message. */
  public String failure(int code) {
    JsonNode status = expect(code).json();
    assertThat(status.path("kind").asText()).as("%s", this).isEqualTo("Status");
    assertThat(status.path("code").asInt()).as("%s", this).isEqualTo(code);
    return status.path("message").asText();
  }

  /** The items of a successful list. */
  public List<JsonNode> items() {
    return Json.elements(ok().json().path("items"));
  }

  public List<String> names() {
    return items().stream().map(Json::name).toList();
  }

  /** Each item's {@code namespace/name}. */
  public List<String> keys() {
    return items().stream().map(Json::key).toList();
  }

  /** The resourceVersion of a successful get or list. */
  public String version() {
    return Json.version(ok().json());
  }

  @Override
  public String toString() {
    String body = text();
    return "%s %s: %d %s"
        .formatted(
            response.request().method(),
            response.uri(),
            status(),
            body.substring(0, Math.min(body.length(), 2000)));
  }
}
