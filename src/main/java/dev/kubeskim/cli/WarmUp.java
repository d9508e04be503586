package dev.kubeskim.cli;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.config.SettingsException;
import dev.kubeskim.config.SettingsSource;
import io.quarkus.runtime.Quarkus;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PfxOptions;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;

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
      keytool(keys, "-genkeypair -keyalg RSA -keysize 2048 -dname CN=it -ext san=ip:127.0.0.1");
      String authority = Base64.getEncoder().encodeToString(keytool(keys, "-exportcert -rfc"));
      Files.writeString(kubeconfig, KUBECONFIG.formatted(startUpstream(keys), authority));
      Files.writeString(settings, SETTINGS);
      System.setProperty("kubeconfig", kubeconfig.toString());
      System.setProperty(SettingsSource.ISOLATED_IN, folder.toString());
      String api = listen("quarkus.http");
      String management = listen("quarkus.management");
      new Thread(() -> rehearse(api, management), "warm-up").start();
    } catch (IOException e) {
      throw new SettingsException("warm-up", e.toString());
    }
  }

  /** Runs it to its end, and gives what it printed. */
  @CanIgnoreReturnValue
  private static byte[] keytool(Path keys, String options) throws IOException {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    var builder = new ProcessBuilder(keytool, "-keystore", keys.toString(), "-storepass", PASSWORD);
    builder.command().addAll(List.of(options.split(" ", -1)));
    return builder.start().onExit().join().getInputStream().readAllBytes();
  }

  /** Gives the stand-in's port. */
  private static int startUpstream(Path keys) {
    PfxOptions key = new PfxOptions().setPath(keys.toString()).setPassword(PASSWORD);
    HttpServerOptions options =
        new HttpServerOptions().setSsl(true).setUseAlpn(true).setKeyCertOptions(key);
    HttpServer server = Vertx.vertx().createHttpServer(options).requestHandler(WarmUp::answer);
    return server
        .listen(0, "127.0.0.1")
        .toCompletionStage()
        .toCompletableFuture()
        .join()
        .actualPort();
  }

  private static void answer(HttpServerRequest request) {
    if (request.query() == null) {
      request.response().end(RESOURCES);
    } else if (request.params().contains("watch")) {
      String event = "{\"type\":\"MODIFIED\",\"object\":" + CONFIG_MAP.formatted(0) + "}\n";
      request.response().setChunked(true).write(event);
    } else {
      List<String> items = IntStream.range(0, 100).mapToObj(CONFIG_MAP::formatted).toList();
      request.response().end("{\"metadata\":{\"resourceVersion\":\"1\"},\"items\":" + items + "}");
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
