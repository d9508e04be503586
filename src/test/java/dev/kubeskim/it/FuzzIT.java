package dev.kubeskim.it;

import static dev.kubeskim.testbed.ScriptedUpstream.widget;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Damages well-formed requests at random. Each must be answered, and never with a 5xx. */
class FuzzIT {
  private static final int ROUNDS = 400;
  private static final String PATH = ScriptedUpstream.PATH;

  /** One character for each byte: this is what goes on the wire. */
  private static final List<String> NOISE =
      List.of(
          "",
          " ",
          "\t",
          "\0",
          "\177",
          "\377",
          "\360\237\230\200",
          "\355\240\275",
          ",",
          ";",
          ":",
          ".",
          "..",
          "/",
          "//",
          "\\",
          "'",
          "\"",
          "[",
          "]",
          "[*]",
          "['",
          "(",
          ")",
          "{",
          "=",
          "!",
          "<",
          ">",
          "-",
          "+",
          "*",
          "?",
          "#",
          "&",
          "%",
          "%0",
          "%zz",
          "%00",
          "%0d%0a",
          "%2f",
          "%ff",
          "1e999999999",
          "1e-2147483648",
          "99999999999999999999",
          "NaN",
          "q=",
          " in ",
          "a.",
          "a,");

  private static final Map<String, List<String>> PARAMETERS =
      Map.of(
          "labelSelector", List.of("app=shop,!x.io/y", "app in (shop,b),n notin ()", "n>1,n<9"),
          "fieldSelector",
              List.of(
                  "metadata.name=a,spec.size!=a\\,b",
                  "spec.size>1.5,spec.at<2030-01-31T00:00:00Z",
                  "spec.ports[name=web].number==80"),
          "fields", List.of("spec.ports[*].name,.spec['size']", "spec.ports[name='web'].number"),
          "format=tsv&fields", List.of("n:metadata.name,spec.ports.number,spec.a\\.b"),
          "sortBy", List.of("-spec.size,spec.ports[name=web].number,spec.at"));

  @AutoClose private static ScriptedUpstream upstream;
  @AutoClose private static Skim skim;

  private final Dice dice = new Dice(1);
  private final Set<Integer> statuses = new HashSet<>();

  @BeforeAll
  static void start() {
    String body =
        """
        {'metadata': {'labels': {'app': 'shop', 'n': '3'}},
         'spec': {'size': 2, 'at': '2029-01-01T00:00:00Z', 'ports': [{'name': 'web', 'number': 80}, 1]}}
        """;
    upstream = ScriptedUpstream.start();
    upstream.onList(Script.list(9, widget("a", 1, body), widget("b", 2, body), widget("c", 3)));
    skim =
        Skim.on(upstream)
            .resource("widgets", ScriptedUpstream.RESOURCE, "indexes=spec.size")
            .start();
  }

  @AfterAll
  static void nothingWasLoggedAsAnError() {
    assertThat(skim.log()).doesNotContain(" ERROR ");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"labelSelector", "fieldSelector", "fields", "format=tsv&fields", "sortBy"})
  void selectorsAndFieldPaths(String parameter) throws IOException {
    for (int i = 0; i < ROUNDS; i++) {
      String value = dice.any(PARAMETERS.get(parameter));
      String sent = dice.oneIn(5) ? damage(encode(value)) : encode(damage(value));
      send(PATH + "?" + parameter + "=" + sent, "*/*");
    }
    assertThat(statuses).contains(200, 400);
  }

  @Test
  void urlPaths() throws IOException {
    List<String> paths =
        List.of(
            PATH,
            ScriptedUpstream.path("a"),
            ScriptedUpstream.path("a") + "/status",
            "/api/v1/namespaces/default",
            "/apis/" + ScriptedUpstream.API_VERSION,
            "/version",
            "/openapi.yaml");
    for (int i = 0; i < 2 * ROUNDS; i++) {
      send(damage(dice.any(paths)), "*/*");
    }
    assertThat(statuses).contains(200, 400, 403, 404);
  }

  @Test
  void continueTokens() throws IOException {
    String token = skim.api().get(PATH, "limit", "1").ok().json().at("/metadata/continue").asText();
    String content = new String(Base64.getUrlDecoder().decode(token), ISO_8859_1);
    for (int i = 0; i < ROUNDS; i++) {
      String sent =
          dice.oneIn(2)
              ? encode(damage(token))
              : Base64.getUrlEncoder().encodeToString(damage(content).getBytes(ISO_8859_1));
      send(PATH + "?limit=1&continue=" + sent, "*/*");
    }
    assertThat(statuses).contains(200, 400);
  }

  @Test
  void acceptHeaders() throws IOException {
    List<String> headers =
        List.of(
            "application/json;q=0.5",
            "application/vnd.kubernetes.protobuf, */*;q=0.1",
            "application/json;as=Table;v=v1;g=meta.k8s.io,application/json",
            "application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io");
    List<String> paths = List.of(PATH, ScriptedUpstream.path("a"), "/apis", "/openapi.yaml");
    for (int i = 0; i < ROUNDS; i++) {
      send(dice.any(paths), damage(dice.any(headers)));
    }
    assertThat(statuses).contains(200, 406);
  }

  /** Long repeats find recursion and backtracking. */
  private String damage(String text) {
    String noise = dice.several(2, "", () -> dice.any(NOISE));
    String damaged = dice.splice(text, dice.oneIn(15) ? noise.repeat(dice.below(4000)) : noise);
    return dice.oneIn(3) ? damage(damaged) : damaged;
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, ISO_8859_1);
  }

  /** On a socket, since the JDK's client refuses to send most of these. */
  private void send(String target, String accept) throws IOException {
    String request =
        "GET %s HTTP/1.1\r\nHost: localhost\r\nAccept: %s\r\nConnection: close\r\n\r\n"
            .formatted(target, accept);
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), skim.api().port())) {
      socket.setSoTimeout((int) Eventually.PATIENCE.toMillis());
      socket.getOutputStream().write(request.getBytes(ISO_8859_1));
      String statusLine = new String(socket.getInputStream().readNBytes(12), ISO_8859_1);

      assertThat(statusLine).as("%s", request).matches("HTTP/1\\.[01] [24]\\d\\d");
      statuses.add(Integer.parseInt(statusLine.substring(9)));
    } catch (IOException e) {
      throw new IOException("no answer to " + request, e);
    }
  }
}
