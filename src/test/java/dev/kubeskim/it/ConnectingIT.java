package dev.kubeskim.it;

import static dev.kubeskim.testbed.ScriptedUpstream.PATH;
import static dev.kubeskim.testbed.ScriptedUpstream.RESOURCE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Authority;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Exchange;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedReviews;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Tunnel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The process with the kubeconfigs of real laptops. {@link KubeconfigDifferentialIT} has more. */
class ConnectingIT {
  private static final String EXEC_VERSION = "client.authentication.k8s.io/v1beta1";
  private static final Map<String, String> TOKEN = Map.of("token", "t");
  private static final Authority authority = new Authority();
  private static final Authority.Issued serving = authority.server("IP:127.0.0.1");

  @AutoClose private final ScriptedUpstream upstream = ScriptedUpstream.start(serving);
  private final Path folder = Scratch.folder("user");

  @Test
  void anImpersonatedUserHasOnlyItsOwnRights() {
    ControlPlane cluster = ControlPlane.shared();
    Path kubeconfig =
        Kubeconfig.write(
            Map.of("server", cluster.url(), "certificate-authority", "" + cluster.authority()),
            Map.of("token", cluster.adminToken(), "as", "visitor"));
    String refusal = "User \"visitor\" cannot list resource \"configmaps\"";
    assertThat(Command.kubectl(kubeconfig, "get", "cm", "-A").run().stderr()).contains(refusal);

    try (Skim skim = Skim.on(kubeconfig).resource("maps", "configmaps").startUnready()) {
      assertThat(settled(skim, "maps")).startsWith("failed").contains(refusal);
    }
  }

  @Test
  void aPluginThatTalksOnStandardErrorWorksAndItsTokenIsNotLogged() throws IOException {
    upstream.admitOnly(request -> "Bearer hush-hush".equals(request.header("Authorization")));
    pluginGives(Map.of("token", "hush-hush"));
    Skim.Builder builder = skim(Map.of(), plugin("echo 'Logging in' >&2"));

    try (Skim skim = builder.set("quarkus.log.level", "DEBUG").startUnready()) {
      assertThat(settled(skim, "widgets")).isEqualTo("synced");
      assertThat(skim.log()).contains("Logging in").doesNotContain("hush-hush");
    }
  }

  @Test
  void twentyNamespacesShareEachRunOfAPluginThatIsToldItsVersion() throws IOException {
    pluginGives(Map.of("token", "first", "expirationTimestamp", "2999-01-01T00:00:00Z"));
    String namespaces = IntStream.range(0, 20).mapToObj(i -> "n" + i).collect(joining(","));
    Skim.Builder builder = skim(Map.of(), plugin("echo \"$KUBERNETES_EXEC_INFO\" >>runs"));

    try (Skim skim = builder.set("skim.resources.widgets.namespaces", namespaces).start()) {
      pluginGives(Map.of("token", "second"));
      upstream.admitOnly(request -> request.header("Authorization").equals("Bearer second"));
      skim.eventually(() -> assertThat(watchesWith("Bearer second")).isGreaterThanOrEqualTo(20));
    }

    assertThat(Files.readAllLines(folder.resolve("runs")))
        .hasSize(2)
        .allMatch(info -> info.contains(EXEC_VERSION));
  }

  @Test
  void anExpiredCertificateOfAPluginIsReplacedBeforeAnyRefusal() throws IOException {
    pluginGives(expired(authority.client("first", "rsa:2048")));

    try (Skim skim = skim(Map.of(), plugin("")).start()) {
      pluginGives(expired(authority.client("second", "rsa:2048")));

      skim.eventually(
          () ->
              assertThat(upstream.requests())
                  .extracting(Exchange::clientName)
                  .contains("CN=first", "CN=second"));
    }
  }

  @Test
  void aRenewedCertificateFileReachesTheReviews() throws IOException {
    upstream.onReview(ScriptedReviews.ALLOW);
    Authority.Issued files = authority.client("first", "rsa:2048");
    Authority.Issued renewed = authority.client("second", "rsa:2048");

    try (Skim skim = skim(Map.of(), user(files)).set("skim.auth.mode", "kubernetes").start()) {
      skim.api().withToken("early").get(PATH).ok();
      Files.copy(renewed.certificate(), files.certificate(), REPLACE_EXISTING);
      Files.copy(renewed.key(), files.key(), REPLACE_EXISTING);
      upstream.admitOnly(request -> request.clientName().equals("CN=second"));

      skim.api().withToken("late").get(PATH).ok();
    }
  }

  @Test
  void anOidcTokenIsRenewedAndWrittenBack() {
    String jwt = "e30.eyJleHAiOjk5OTk5OTk5OTl9.c2ln";
    upstream.admitOnly(request -> ("Bearer " + jwt).equals(request.header("Authorization")));
    try (ScriptedUpstream issuer = ScriptedUpstream.start(serving)) {
      issuer.onOther(Script.body("{\"token_endpoint\":\"%s/token\"}".formatted(issuer.url())));
      issuer.onReview(Script.body("{\"id_token\":\"%s\"}".formatted(jwt)));
      Object config =
          Map.of(
              "idp-issuer-url",
              issuer.url(),
              "idp-certificate-authority",
              "" + authority.certificate(),
              "client-id",
              "us",
              "refresh-token",
              "r");
      Path file =
          kubeconfig(Map.of(), Map.of("auth-provider", Map.of("name", "oidc", "config", config)));

      try (Skim skim = Skim.on(file).resource("widgets", RESOURCE).startUnready()) {
        assertThat(settled(skim, "widgets")).isEqualTo("synced");
      }

      assertThat(Command.kubectl(file, "config", "view", "--raw").run().ok()).contains(jwt);
    }
  }

  @Test
  void aTokenFileIsSentThroughTheKubeconfigsProxy() {
    Map<String, String> user = Map.of("tokenFile", Scratch.file("token", "filed\n").toString());

    try (Tunnel proxy = new Tunnel(upstream.port());
        Skim skim = skim(Map.of("proxy-url", "http://me:hush@" + proxy.address()), user).start()) {
      assertThat(proxy.requests()).containsOnly("http me:hush@127.0.0.1:" + upstream.port());
      assertThat(upstream.lists().get(0).header("Authorization")).isEqualTo("Bearer filed");
      assertThat(skim.log()).doesNotContain("hush");
    }
  }

  @Test
  void theServerIsKnownByItsTlsServerName() {
    try (ScriptedUpstream named = ScriptedUpstream.start(authority.server("DNS:kubernetes"));
        Skim skim =
            skim(Map.of("server", named.url(), "tls-server-name", "kubernetes"), TOKEN)
                .startUnready()) {
      assertThat(settled(skim, "widgets")).isEqualTo("synced");
    }
  }

  @Test
  void anEcKeyInPkcs8Works() {
    upstream.admitOnly(request -> request.clientName().equals("CN=ec"));

    try (Skim skim = skim(Map.of(), user(authority.client("ec", Authority.EC))).startUnready()) {
      assertThat(settled(skim, "widgets")).isEqualTo("synced");
    }
  }

  @Test
  void aWildcardInNoProxyWorks() {
    try (Tunnel proxy = new Tunnel(upstream.port());
        Skim skim =
            skim(Map.of(), TOKEN)
                .env("HTTPS_PROXY", "http://" + proxy.address())
                .env("NO_PROXY", "*.plant.example,127.0.0.1")
                .startUnready()) {
      assertThat(settled(skim, "widgets")).isEqualTo("synced");
      assertThat(proxy.requests()).isEmpty();
    }
  }

  @Test
  void eachLastingErrorIsFailedWithItsCauseUntilItIsMended() throws IOException {
    Authority.Issued client = authority.client("client", "rsa:2048");
    Path key = Files.writeString(folder.resolve("key"), "not a key");
    Path trusted = Files.copy(new Authority().certificate(), folder.resolve("ca.crt"));
    Map<String, String> user = user(new Authority.Issued(client.certificate(), key));

    try (Skim skim = skim(Map.of("certificate-authority", "" + trusted), user).startUnready()) {
      assertThat(settled(skim, "widgets"))
          .isEqualTo("failed: discovery: client-key: it has no private key in PEM");

      Files.copy(client.key(), key, REPLACE_EXISTING);
      skim.awaitState("widgets", "failed: discovery: the server's certificate is not trusted: ");

      Files.copy(authority.certificate(), trusted, REPLACE_EXISTING);
      skim.awaitReady();
    }
  }

  @Test
  void anApiWhoseListsHaveNoVersionIsFailed() {
    upstream.onList(Script.body("{\"metadata\":{},\"items\":[]}"));

    try (Skim skim = skim(Map.of(), TOKEN).startUnready()) {
      assertThat(settled(skim, "widgets")).startsWith("failed").contains("resourceVersion");
    }
  }

  @Test
  void aFieldThatCannotBeHonouredStopsTheStartWithOneLineAndCheckWarns() {
    Skim.Builder builder = skim(Map.of("proxy-url", "https://me:hush@127.0.0.1:1"), TOKEN);

    Command.Result checked = builder.run("check");
    assertThat(checked.ok()).contains("valid");
    assertThat(checked.stderr()).contains("clusters[test].proxy-url").doesNotContain("hush");
    assertRefusesProxy(builder.run());
    assertThat(upstream.requests()).isEmpty();
  }

  private static void assertRefusesProxy(Command.Result result) {
    assertThat(result.status()).as("%s", result).isEqualTo(2);
    assertThat(result.stdout() + result.stderr())
        .startsWith("kube-skim: KUBECONFIG: ")
        .contains("clusters[test].proxy-url")
        .doesNotContain("hush")
        .hasLineCount(1);
  }

  private Skim.Builder skim(Map<String, String> cluster, Map<String, ?> user) {
    return Skim.on(kubeconfig(cluster, user))
        .resource("widgets", RESOURCE)
        .set("skim.heartbeat", "5s");
  }

  private Path kubeconfig(Map<String, String> cluster, Map<String, ?> user) {
    Map<String, String> fields = new HashMap<>(cluster);
    fields.putIfAbsent("server", upstream.url());
    fields.putIfAbsent("certificate-authority", authority.certificate().toString());
    return Kubeconfig.write(fields, user);
  }

  /** The state after the first try. */
  private static String settled(Skim skim, String name) {
    skim.eventually(() -> assertThat(skim.state(name)).isNotEmpty().doesNotContain("first list"));
    return skim.state(name);
  }

  private long watchesWith(String authorization) {
    return upstream.watches().stream()
        .filter(watch -> authorization.equals(watch.header("Authorization")))
        .count();
  }

  private static Map<String, String> user(Authority.Issued issued) {
    return Map.of("client-certificate", "" + issued.certificate(), "client-key", "" + issued.key());
  }

  private Map<String, ?> plugin(String firstLine) throws IOException {
    String text = "#!/bin/sh\ncd \"$(dirname \"$0\")\"\n%s\ncat output\n".formatted(firstLine);
    Path script = Files.writeString(folder.resolve("plugin"), text);
    assertThat(script.toFile().setExecutable(true)).isTrue();
    return Map.of("exec", Map.of("apiVersion", EXEC_VERSION, "command", script.toString()));
  }

  private void pluginGives(Map<String, String> status) throws IOException {
    Object output = Map.of("apiVersion", EXEC_VERSION, "kind", "ExecCredential", "status", status);
    Path next = Files.writeString(folder.resolve("next"), Json.json(output).toString());
    Files.move(next, folder.resolve("output"), REPLACE_EXISTING);
  }

  private static Map<String, String> expired(Authority.Issued issued) throws IOException {
    return Map.of(
        "clientCertificateData", Files.readString(issued.certificate()),
        "clientKeyData", Files.readString(issued.key()),
        "expirationTimestamp", "2000-01-01T00:00:00Z");
  }
}
