package dev.kubeskim.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.kubeskim.config.SettingsException;
import dev.kubeskim.config.SettingsSource;
import io.quarkus.runtime.Quarkus;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * A rehearsal of the start, from which the JVM writes its start-up cache. An image is built with no
 * cluster, so the service syncs from a stand-in on loopback, answers some reads, and stops.
 */
final class WarmUp {
  private static final Duration LIMIT = Duration.ofMinutes(2);
  private static final String PASSWORD = "warm-up";
  private static final String SETTINGS =
      "skim.resources.it.resource=configmaps\nskim.resources.it.keep=data.e.f";
  private static final String CONFIG_MAP =
      """
      {"metadata":{"name":"a%s","namespace":"b","resourceVersion":"1","labels":{"c":"d"}},
       "data":{"e":[1,{"f":"g"}]}}""";
  private static final String RESOURCES =
      """
      {"resources":[{"name":"configmaps","kind":"ConfigMap","namespaced":true,
                     "verbs":["list","watch"]}]}""";
  private static final String KUBECONFIG =
      """
      apiVersion: v1
      kind: Config
      current-context: it
      contexts: [{name: it, context: {cluster: it, user: it}}]
      users: [{name: it, user: {token: it}}]
      clusters: [{name: it, cluster: {server: "https://127.0.0.1:%s", certificate-authority-data: %s}}]
      """;

  private WarmUp() {}

  /** Starts the stand-in, points this process's settings at it, and waits aside to send reads. */
  static void begin() {
    try {
      Path folder = Files.createTempDirectory("kube-skim");
      Path keys = folder.resolve("keys.p12");
      Path kubeconfig = folder.resolve("kubeconfig");
      Path settings = folder.resolve("application.properties");
      Stream.of(folder, keys, kubeconfig, settings).forEach(path -> path.toFile().deleteOnExit());
      KeyStore store = certificate(keys);
      Base64.Encoder base64 = Base64.getEncoder();
      String pem =
          "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
              .formatted(base64.encodeToString(store.getCertificate("it").getEncoded()));
      String authority = base64.encodeToString(pem.getBytes(UTF_8));
      Files.writeString(kubeconfig, KUBECONFIG.formatted(startUpstream(store), authority));
      Files.writeString(settings, SETTINGS);
      System.setProperty("kubeconfig", kubeconfig.toString());
      System.setProperty(SettingsSource.ISOLATED_IN, folder.toString());
      String api = listen("quarkus.http");
      String management = listen("quarkus.management");
      new Thread(() -> rehearse(api, management), "warm-up").start();
    } catch (IOException | GeneralSecurityException e) {
      throw new SettingsException("warm-up", e.toString());
    }
  }

  private static KeyStore certificate(Path file) throws IOException, GeneralSecurityException {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    String options = "-genkeypair -alias it -keyalg RSA -keysize 2048 -dname CN=it";
    List<String> command = new ArrayList<>(List.of(keytool, "-keystore", file.toString()));
    command.addAll(List.of(options.split(" ", -1)));
    command.addAll(List.of("-ext", "san=ip:127.0.0.1", "-storepass", PASSWORD));
    new ProcessBuilder(command).start().onExit().join();
    return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
  }

  /** Gives the stand-in's port. */
  private static int startUpstream(KeyStore store) throws IOException, GeneralSecurityException {
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, PASSWORD.toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    HttpsServer server =
        HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(tls));
    server.createContext("/", WarmUp::answer);
    server.start();
    return server.getAddress().getPort();
  }

  private static void answer(HttpExchange exchange) throws IOException {
    String query = requireNonNullElse(exchange.getRequestURI().getQuery(), "");
    boolean watch = query.startsWith("watch");
    String items =
        IntStream.range(0, 100).mapToObj(CONFIG_MAP::formatted).collect(Collectors.joining(","));
    String body =
        watch
            ? "{\"type\":\"MODIFIED\",\"object\":" + CONFIG_MAP.formatted(0) + "}\n"
            : query.isEmpty()
                ? RESOURCES
                : "{\"metadata\":{\"resourceVersion\":\"1\"},\"items\":[" + items + "]}";
    exchange.sendResponseHeaders(200, 0);
    exchange.getResponseBody().write(body.getBytes(UTF_8));
    exchange.getResponseBody().flush();
    if (!watch) {
      exchange.close();
    }
  }

  /** Moves one of Quarkus's servers to a free port on loopback, and gives its URL. */
  private static String listen(String server) throws IOException {
    try (ServerSocket free = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      System.setProperty(server + ".host", "127.0.0.1");
      System.setProperty(server + ".port", Integer.toString(free.getLocalPort()));
      return "http://127.0.0.1:" + free.getLocalPort();
    }
  }

  private static void rehearse(String api, String management) {
    Instant deadline = Instant.now().plus(LIMIT);
    boolean served =
        Stream.of(
                management + "/q/health/ready",
                management + "/q/health/live",
                management + "/q/metrics",
                api + "/api/v1",
                api + "/api/v1/namespaces/b/configmaps/a0",
                api + "/api/v1/configmaps?labelSelector=c=d&fields=data",
                api + "/api/v1/configmaps?watch=true&timeoutSeconds=1")
            .allMatch(url -> answers(url, deadline));
    Quarkus.asyncExit(served ? 0 : 1);
  }

  private static boolean answers(String url, Instant deadline) {
    while (Instant.now().isBefore(deadline)) {
      try (InputStream reply = URI.create(url).toURL().openStream()) {
        return reply.readAllBytes().length > 0;
      } catch (IOException notYet) {
        LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
      }
    }
    return false;
  }
}
