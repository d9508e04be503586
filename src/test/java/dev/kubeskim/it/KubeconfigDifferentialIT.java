package dev.kubeskim.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.client.ClusterClient;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.client.RequestFailure;
import dev.kubeskim.config.SettingsException;
import dev.kubeskim.kubeconfig.Loader;
import dev.kubeskim.testbed.Authority;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.Exchange;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Tunnel;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Gives kubectl and our client the same kubeconfig, and compares what the server, the proxy and the
 * plugin see of each. In a case, {@code <name>} is an address or else the base64 of that file.
 */
class KubeconfigDifferentialIT {
  private static final String TRUSTED = "server: '<url>', certificate-authority: ca.crt";
  private static final String BETA = "apiVersion: client.authentication.k8s.io/v1beta1";
  private static final String V1 = "apiVersion: client.authentication.k8s.io/v1";
  private static final String PLUGIN = "command: ./plugin, args: [token.json]";

  private static final Authority authority = new Authority();
  private static final Path folder = Scratch.folder("kubeconfig");

  @AutoClose
  private static final ScriptedUpstream server =
      ScriptedUpstream.start(authority.server("IP:127.0.0.1,DNS:localhost,DNS:kubernetes"));

  @AutoClose private static final ScriptedUpstream plain = ScriptedUpstream.start();
  @AutoClose private static final Tunnel proxy = new Tunnel(server.port());
  @AutoClose private static final Vertx vertx = Vertx.vertx();

  private final Map<String, String> environment = new HashMap<>();
  private String refusal = "";

  @BeforeAll
  static void writeFiles() throws IOException {
    server.onOther(Script.body("{}"));
    plain.onOther(Script.body("{}"));
    Files.copy(authority.certificate(), folder.resolve("ca.crt"));
    Files.copy(new Authority().certificate(), folder.resolve("other.crt"));
    write("bundle.crt", "# Two\n" + read("other.crt") + "and text\n" + read("ca.crt"));
    keep("ec", authority.client("ec", Authority.EC));
    keep("sec1", authority.client("sec1", "ec -pkeyopt ec_paramgen_curve:P-384").traditional());
    keep("rsa", authority.client("rsa", "rsa:2048"));
    keep("pkcs1", authority.client("pkcs1", "rsa:2048").traditional());
    keep("ed25519", authority.client("ed25519", "ed25519"));
    write("both.pem", read("ec.key") + read("ec.crt"));
    write("token", " from-file\n");
    write("empty", "");
    write(
        "plugin",
        """
        #!/bin/sh
        cd "$(dirname "$0")"
        echo "$KUBERNETES_EXEC_INFO" >exec-info
        echo "a line for the user" >&2
        sed "s/GREETING/$GREETING/" "$1"
        exit "${2:-0}"
        """);
    assertThat(folder.resolve("plugin").toFile().setExecutable(true)).isTrue();
    output("token.json", "v1beta1", Map.of("token", "secret-GREETING"));
    output("v1.json", "v1", Map.of("token", "t", "expirationTimestamp", "2000-01-01T00:00:00Z"));
    output("nothing.json", "v1beta1", Map.of());
    output("never.json", "v1beta1", Map.of("token", "secret", "expirationTimestamp", "soon"));
    output("half.json", "v1beta1", Map.of("clientCertificateData", read("ec.crt")));
    output(
        "certificate.json",
        "v1beta1",
        Map.of("clientCertificateData", read("ec.crt"), "clientKeyData", read("ec.key")));
    write("token.yaml", BETA + "\nkind: ExecCredential\nstatus: {token: yaml}\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "token: secret, tokenfile: unknown",
        "tokenFile: token",
        "token: secret, tokenFile: token",
        "token: secret, tokenFile: missing",
        "username: alice, password: 'se:cret'",
        "token: t, as: visitor",
        "token: t, as: josé, as-uid: '7', as-groups: [a, b], as-user-extra: {'x.io/a b%é': [c, d]}",
        "client-certificate: ec.crt, client-key: ec.key",
        "client-certificate: sec1.crt, client-key: sec1.key",
        "client-certificate: rsa.crt, client-key: rsa.key, token: t",
        "client-certificate: ed25519.crt, client-key: ed25519.key",
        "client-certificate-data: <pkcs1.crt>, client-key-data: <pkcs1.key>",
        "client-certificate: both.pem, client-key: both.pem",
        "client-key: ec.key, token: t",
        "exec: {" + BETA + ", " + PLUGIN + ", env: [{name: GREETING, value: hello}]}, as: visitor",
        "exec: {" + V1 + ", interactiveMode: IfAvailable, command: ./plugin, args: [v1.json]}",
        "exec: {" + BETA + ", command: ./plugin, args: [certificate.json]}",
        "exec: {" + BETA + ", command: ./plugin, args: [token.yaml]}",
        "exec: {" + BETA + ", command: sh, args: ['<folder>/plugin', token.json]}",
        "exec: {" + BETA + ", " + PLUGIN + "}, token: first",
        "exec: {" + BETA + ", " + PLUGIN + "}, client-certificate: ec.crt, client-key: ec.key",
        "auth-provider: {name: oidc, config: {idp-issuer-url: '<url>', client-id: c,"
            + " id-token: e30.eyJleHAiOjk5OTk5OTk5OTl9.c2ln}}"
      })
  void aUserIsWhoItIsForKubectl(String user) throws Exception {
    assertBothConnect(TRUSTED, user);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "token: 12345 | token",
        "tokenFile: ca.crt | line break",
        "token: secret, username: a | username",
        "tokenFile: token, username: a | username",
        "tokenFile: missing | tokenFile",
        "tokenFile: empty | tokenFile",
        "token: secret, as-groups: [a] | as-groups",
        "token: secret, as-uid: a | as-uid",
        "client-certificate: ec.crt | client-key",
        "client-certificate: missing, client-key: ec.key | client-certificate",
        "client-certificate: ec.crt, client-key: token | client-key: it has no private key",
        "client-certificate: ec.crt, client-key: rsa.key | client-key",
        "client-certificate: rsa.crt, client-key: pkcs1.key | does not belong",
        "client-certificate: ec.crt, client-certificate-data: <ec.crt>, client-key: ec.key | -data",
        "client-certificate: ec.crt, client-key-data: secret! | client-key-data",
        "auth-provider: {name: gcp} | auth-provider.name",
        "exec: {" + BETA + ", " + PLUGIN + "}, auth-provider: {name: oidc} | auth-provider",
        "exec: {" + PLUGIN + "} | exec.apiVersion",
        "exec: {" + V1 + "alpha1, " + PLUGIN + "} | exec.apiVersion",
        "exec: {" + BETA + "} | exec.command",
        "exec: {" + V1 + ", " + PLUGIN + "} | exec.interactiveMode",
        "exec: {" + BETA + ", " + PLUGIN + ", interactiveMode: Always} | exec.interactiveMode",
        "exec: {" + BETA + ", " + PLUGIN + ", env: [{value: secret}]} | exec.env[].name",
        "exec: {" + BETA + ", command: ./missing, installHint: Ask Bob.} | Ask Bob.",
        "exec: {" + BETA + ", command: ./plugin, args: [token.json, '3']} | status 3",
        "exec: {" + BETA + ", command: ./plugin, args: [v1.json]} | v1beta1",
        "exec: {" + BETA + ", command: ./plugin, args: [token]} | ExecCredential",
        "exec: {" + BETA + ", command: ./plugin, args: [nothing.json]} | token",
        "exec: {" + BETA + ", command: ./plugin, args: [half.json]} | its key",
        "exec: {" + BETA + ", command: ./plugin, args: [never.json]} | expirationTimestamp"
      })
  void aUserThatKubectlRefusesIsRefusedByName(String user, String named) throws Exception {
    assertBothRefuse(TRUSTED, user, named);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "server: '<url>/', certificate-authority-data: <ca.crt>",
        "server: '<url>/k8s/clusters/one?dropped', certificate-authority: bundle.crt",
        "server: '<url>', insecure-skip-tls-verify: yes, tls-server-name: other",
        "server: 'http://<plain>'",
        "server: '<plain>'",
        "server: 'http://localhost:<port>', proxy-url: 'http://me:secret@<plain>'",
        TRUSTED + ", tls-server-name: kubernetes",
        TRUSTED + ", proxy-url: 'http://<proxy>'",
        TRUSTED + ", proxy-url: 'http://me:p%40s:s+@<proxy>'",
        TRUSTED + ", proxy-url: 'socks5://me:secret@<proxy>'",
        "server: 'https://localhost:<port>', certificate-authority: ca.crt,"
            + " proxy-url: 'socks5://<proxy>'"
      })
  void aClusterIsWhereItIsForKubectl(String cluster) throws Exception {
    assertBothConnect(cluster, "token: secret, as: visitor");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "server: '<url>' | certificate is not trusted",
        "server: '<url>', certificate-authority: other.crt | certificate is not trusted",
        "server: '<url>', certificate-authority: token | certificate-authority",
        "server: '<url>', certificate-authority: missing | certificate-authority",
        TRUSTED + ", certificate-authority-data: <ca.crt> | certificate-authority-data",
        TRUSTED + ", insecure-skip-tls-verify: true | insecure-skip-tls-verify",
        TRUSTED + ", tls-server-name: other | matching other",
        TRUSTED + ", tls-server-name: 127.0.0.2 | 127.0.0.2",
        TRUSTED + ", proxy-url: 'ftp://<proxy>' | proxy-url",
        TRUSTED + ", proxy-url: '<proxy>' | proxy-url",
        TRUSTED + ", proxy-url: 'http://stranger:secret@<proxy>' | 407",
        TRUSTED + ", proxy-url: 'socks5://stranger:secret@<proxy>' | the proxy"
      })
  void aClusterThatKubectlRefusesIsRefusedByName(String cluster, String named) throws Exception {
    assertBothRefuse(cluster, "token: secret", named);
  }

  @Test
  void aPluginIsToldOfTheCluster() throws Exception {
    String cluster =
        TRUSTED
            + ", tls-server-name: kubernetes, proxy-url: 'http://<proxy>',"
            + " disable-compression: true, extensions: [{name: other, extension: {a: 1}},"
            + " {name: client.authentication.k8s.io/exec, extension: {audience: [b, 2]}}]";
    String user = "exec: {" + BETA + ", " + PLUGIN + ", provideClusterInfo: true}";

    assertThat(assertBothConnect(cluster, user).toString()).contains("audience");
  }

  /** Only {@code localhost} in lower case is exempt, so this name can stand for a remote one. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "true | HTTPS_PROXY=http://<proxy>",
        "true | https_proxy=me:secret@<proxy>",
        "true | HTTPS_PROXY=socks5://<proxy>;https_proxy=http://<proxy>",
        "false | HTTP_PROXY=<proxy>;ALL_PROXY=<proxy>",
        "true | HTTPS_PROXY=<proxy>;NO_PROXY=*.localhost,.localhost,host,localhost:1,127.0.0.0/8",
        "false | HTTPS_PROXY=<proxy>;NO_PROXY=*.plant.example,, Localhost:<port>",
        "false | HTTPS_PROXY=<proxy>;no_proxy=*"
      })
  void theEnvironmentChoosesTheProxyAsItDoesForKubectl(boolean proxied, String variables)
      throws Exception {
    for (String variable : expand(variables).split(";", -1)) {
      environment.put(variable.split("=", 2)[0], variable.split("=", 2)[1]);
    }
    String cluster = "server: 'https://LOCALHOST:<port>', certificate-authority: ca.crt";

    assertThat(assertBothConnect(cluster, "token: t").containsKey("proxy")).isEqualTo(proxied);
  }

  @Test
  void filesAreMergedAsKubectlMergesThem() throws Exception {
    Files.createDirectories(folder.resolve("below"));
    write("below/token", "below");
    write("below/first", "users: [{name: u, user: {tokenFile: token}}]");
    write("second", "{\n\t\"current-context\": \"c\"\n}");
    write(
        "third",
        """
        current-context: other
        preferences: {colors: true}
        users: [{name: u, user: {token: loses, as: loses}}]
        clusters: [{name: unused, cluster: {certificate-authority: missing}},
                   {name: k, cluster: {%s}}]
        contexts: [{name: other, context: &base {cluster: k}},
                   {name: c, context: {<<: *base, user: u, namespace: east}}]
        """
            .formatted(TRUSTED));
    String list = "<folder>/missing::<folder>/empty:<folder>/below/first:<folder>/second:";
    environment.put("KUBECONFIG", expand(list + "<folder>/third"));

    assertThat(seenOf(this::ours))
        .isEqualTo(seenOf(this::kubectl))
        .containsEntry("Authorization", List.of("Bearer below"));
  }

  private Map<String, Object> assertBothConnect(String cluster, String user) throws Exception {
    writeKubeconfig(cluster, user);
    Map<String, Object> theirs = seenOf(this::kubectl);

    assertThat(theirs).as(refusal).containsKey("path");
    Map<String, Object> ours = seenOf(this::ours);
    assertThat(ours).as(refusal).isEqualTo(theirs);
    return ours;
  }

  private void assertBothRefuse(String cluster, String user, String named) throws IOException {
    writeKubeconfig(cluster, user);

    assertThat(kubectl()).isFalse();
    assertThat(ours()).isFalse();
    assertThat(refusal).contains(named).doesNotContain("secret").hasLineCount(1);
  }

  private void writeKubeconfig(String cluster, String user) throws IOException {
    write(
        "config",
        """
        clusters: [{name: k, cluster: {%s}}]
        users: [{name: u, user: {%s}}]
        contexts: [{name: c, context: {cluster: k, user: u}}]
        current-context: c
        """
            .formatted(cluster, user));
    environment.put("KUBECONFIG", folder.resolve("config").toString());
  }

  private boolean kubectl() {
    // A raw path would replace the server's own, and this command's does not.
    Command kubectl = Command.kubectl(folder, "version");
    environment.forEach(kubectl::env);
    int before = requests().size();
    refusal = kubectl.run().stderr();
    return requests().size() > before;
  }

  private boolean ours() {
    Loader loader = new Loader(environment);
    try (var credentials = new ClusterCredentials(vertx, "test", loader, InstantSource.system());
        ClusterClient client = credentials.newClient(1)) {
      return client.get("/version", false, Map.of(), (bytes, body) -> {}).join().isSuccessful();
    } catch (SettingsException e) {
      refusal = e.getMessage();
    } catch (CompletionException e) {
      RequestFailure failure = RequestFailure.of(e);
      assertThat(failure.kind()).as(failure.message()).isEqualTo(RequestFailure.Kind.LASTING);
      refusal = failure.message();
    }
    return false;
  }

  private static Map<String, Object> seenOf(Callable<Boolean> client) throws Exception {
    List<Exchange> earlier = requests();
    int tunnels = proxy.requests().size();
    Files.deleteIfExists(folder.resolve("exec-info"));
    Map<String, Object> seen = new TreeMap<>();
    if (client.call()) {
      Exchange request =
          requests().stream().filter(one -> !earlier.contains(one)).findFirst().orElseThrow();
      seen.putAll(request.headers());
      seen.keySet().removeIf(name -> !name.matches("Host|Impersonate-.*|.*[Aa]uthorization"));
      seen.put("path", request.path());
      seen.put("certificate", request.clientName());
    }
    proxy.requests().stream().skip(tunnels).forEach(tunnel -> seen.put("proxy", tunnel));
    if (Files.exists(folder.resolve("exec-info"))) {
      seen.put("plugin", Json.parse(read("exec-info")));
    }
    return seen;
  }

  private static List<Exchange> requests() {
    return Stream.concat(server.requests().stream(), plain.requests().stream()).toList();
  }

  private static String expand(String text) throws IOException {
    StringBuilder expanded = new StringBuilder();
    Matcher name = Pattern.compile("<([a-z0-9.]+)>").matcher(text);
    while (name.find()) {
      String value =
          switch (name.group(1)) {
            case "url" -> server.url();
            case "port" -> Integer.toString(server.port());
            case "plain" -> "127.0.0.1:" + plain.port();
            case "proxy" -> proxy.address();
            case "folder" -> folder.toString();
            default -> Base64.getEncoder().encodeToString(read(name.group(1)).getBytes(UTF_8));
          };
      name.appendReplacement(expanded, Matcher.quoteReplacement(value));
    }
    return name.appendTail(expanded).toString();
  }

  private static void output(String file, String version, Object status) throws IOException {
    String apiVersion = "client.authentication.k8s.io/" + version;
    Object output = Map.of("apiVersion", apiVersion, "kind", "ExecCredential", "status", status);
    write(file, Json.json(output).toString());
  }

  private static void keep(String name, Authority.Issued issued) throws IOException {
    Files.copy(issued.certificate(), folder.resolve(name + ".crt"));
    Files.copy(issued.key(), folder.resolve(name + ".key"));
  }

  private static void write(String file, String text) throws IOException {
    Files.writeString(folder.resolve(file), expand(text));
  }

  private static String read(String file) throws IOException {
    return Files.readString(folder.resolve(file));
  }
}
