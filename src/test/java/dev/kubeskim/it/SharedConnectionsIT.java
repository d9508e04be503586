package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.client.ClusterClient;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.client.RequestFailure;
import dev.kubeskim.kubeconfig.Loader;
import dev.kubeskim.testbed.Authority;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Scratch;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How clients share connections, against a server that allows ten streams on each. */
class SharedConnectionsIT {
  private static final Authority authority = new Authority();
  private static final Authority.Issued serving = authority.server("IP:127.0.0.1");

  private final Vertx vertx = Vertx.vertx();
  private final List<HttpConnection> accepted = new CopyOnWriteArrayList<>();
  private final Set<HttpConnection> open = ConcurrentHashMap.newKeySet();
  private final List<HttpServerRequest> requests = new CopyOnWriteArrayList<>();
  private final AtomicLong flooded = new AtomicLong();
  private final Map<String, String> environment = new HashMap<>();
  private final Map<String, String> user = new HashMap<>(Map.of("token", "secret"));
  private volatile Instant now = Instant.now();
  private volatile Context serverContext;
  @AutoClose private Relay relay;
  @AutoClose private ClusterCredentials credentials;

  @AfterEach
  void stop() {
    vertx.close();
  }

  @Test
  void aCrowdFillsOneConnectionAfterAnotherAndLeavesNone() {
    start(options -> {});
    List<ClusterClient> clients = clients(25);

    hold(clients);

    assertThat(requests).hasSize(25).allMatch(each -> each.version() == HttpVersion.HTTP_2);
    assertThat(accepted).hasSize(3);
    clients.forEach(ClusterClient::close);
    eventually(() -> assertThat(open).isEmpty());
  }

  @Test
  void aClientKeepsItsConnectionAlthoughAnEarlierOneHasRoom() {
    start(options -> {});
    List<ClusterClient> clients = clients(11);
    clients.forEach(this::read);
    clients.get(0).close();

    assertThat(read(clients.get(10))).isSameAs(accepted.get(1));
    assertThat(read(credentials.apiserver().newSharingClient())).isSameAs(accepted.get(0));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void withoutHttp2EachClientHasItsOwnConnection(boolean serverOffersIt) {
    environment.put("DISABLE_HTTP2", serverOffersIt ? "true" : "");
    start(options -> options.setUseAlpn(serverOffersIt));

    hold(clients(5));

    assertThat(requests).hasSize(5).allMatch(each -> each.version() == HttpVersion.HTTP_1_1);
    assertThat(accepted).hasSize(5);
  }

  @Test
  void repliesThatAreNotReadAreHeldBackAndStallNoOther() {
    start(options -> {});
    clients(3).forEach(client -> headers(get(client, "/flood")));
    eventually(() -> assertThat(flooded).hasValueGreaterThanOrEqualTo(3 * (256 << 10)));

    AsyncBody large = headers(get(credentials.apiserver().newSharingClient(), "/large")).body();
    large.consume();

    assertThat(large.done()).succeedsWithin(30, SECONDS);
    assertThat(flooded).hasValueLessThan(3 * (512 << 10));
    assertThat(accepted).hasSize(1);
  }

  @Test
  void afterGoAwayOpenRepliesGoOnAndNewRequestsTakeANewConnection() {
    start(options -> {});
    List<ClusterClient> clients = clients(2);
    read(clients.get(1));
    AsyncBody watch = hold(clients.subList(0, 1)).get(0);
    long before = clients.get(1).connectionNumber();

    Executor loop = task -> serverContext.runOnContext(unused -> task.run());
    CompletableFuture.runAsync(() -> accepted.get(0).goAway(0), loop).join();

    assertThat(read(clients.get(1))).isSameAs(accepted.get(1));
    assertThat(clients.get(1).connectionNumber()).isNotEqualTo(before);
    requests.get(1).response().end();
    assertThat(watch.done()).succeedsWithin(30, SECONDS);
  }

  @Test
  void aConnectionThatIsMadeAgainUnaskedHasAnotherNumber() {
    start(options -> options.setUseAlpn(false));
    ClusterClient client = credentials.apiserver().newSharingClient();
    read(client);
    long first = client.connectionNumber();
    read(client, "/last");
    assertThat(client.connectionNumber()).isEqualTo(first);

    assertThat(read(client)).isSameAs(accepted.get(1));
    assertThat(client.connectionNumber()).isNotEqualTo(first);
  }

  @Test
  void oneClientsDistrustEndsADeadConnectionForAllAndOneReplacesIt() {
    start(options -> {});
    List<ClusterClient> clients = clients(8);
    List<AsyncBody> watches = hold(clients);
    relay.freeze();

    clients.get(0).closeInDistrust();

    eventually(() -> assertThat(watches).allMatch(each -> each.done().isCompletedExceptionally()));
    hold(clients.subList(1, 8));
    assertThat(accepted).hasSize(2);
  }

  @Test
  void distrustOfALiveConnectionBreaksNothingAndReplacesItOnlyIfItIsNotNew() {
    start(options -> {});
    List<ClusterClient> clients = clients(4);
    clients.forEach(this::read);
    AsyncBody watch = hold(clients.subList(0, 1)).get(0);

    clients.get(1).closeInDistrust();
    assertThat(read(clients.get(3))).isSameAs(accepted.get(0));
    now = now.plusSeconds(11);
    clients.get(2).closeInDistrust();

    assertThat(read(clients.get(3))).isSameAs(accepted.get(1));
    // Longer than a dead connection is given.
    vertx.setTimer(3000, unused -> requests.get(4).response().end());
    assertThat(watch.done()).succeedsWithin(30, SECONDS);
  }

  @Test
  void aNewCertificateTakesANewConnectionAndTheOldOneCloses() throws IOException {
    Path certificate = Scratch.file("crt", "");
    Path key = Scratch.file("key", "");
    user.putAll(Map.of("client-certificate", certificate.toString(), "client-key", key.toString()));
    issue("first", certificate, key);
    start(options -> options.setClientAuth(ClientAuth.REQUIRED));
    List<ClusterClient> clients = clients(3);
    clients.forEach(this::read);

    issue("second", certificate, key);
    now = now.plusSeconds(61);

    assertThat(clients.stream().map(this::read).toList()).containsOnly(accepted.get(1));
    assertThat(accepted.get(1).sslSession().getPeerPrincipal()).hasToString("CN=second");
    eventually(() -> assertThat(open).containsOnly(accepted.get(1)));
  }

  @Test
  void aRefusedHandshakeIsExplainedToAllWhoWaitedForIt() {
    start(options -> options.setClientAuth(ClientAuth.REQUIRED));

    for (var refused : clients(5).stream().map(client -> get(client, "/short")).toList()) {
      RequestFailure failure = RequestFailure.of(catchThrowable(() -> headers(refused)));
      assertThat(failure.message()).contains("refused the TLS handshake");
    }
  }

  private void start(Consumer<HttpServerOptions> changes) {
    HttpServerOptions options = new HttpServerOptions().setSsl(true).setUseAlpn(true);
    options.getInitialSettings().setMaxConcurrentStreams(10);
    options.setKeyCertOptions(
        new PemKeyCertOptions()
            .setCertPath(serving.certificate().toString())
            .setKeyPath(serving.key().toString()));
    options.setTrustOptions(new PemTrustOptions().addCertPath(authority.certificate().toString()));
    changes.accept(options);
    int port =
        vertx
            .createHttpServer(options)
            .connectionHandler(this::accept)
            .requestHandler(this::answer)
            .listen(0, "127.0.0.1")
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .actualPort();
    relay = Relay.to(port);
    Map<String, String> cluster =
        Map.of("server", relay.url(), "certificate-authority", authority.certificate().toString());
    environment.put("KUBECONFIG", Kubeconfig.write(cluster, user).toString());
    credentials = new ClusterCredentials(vertx, "test", new Loader(environment), () -> now);
  }

  private void accept(HttpConnection connection) {
    serverContext = Vertx.currentContext();
    accepted.add(connection);
    open.add(connection);
    connection.closeHandler(unused -> open.remove(connection));
  }

  private void answer(HttpServerRequest request) {
    requests.add(request);
    HttpServerResponse response = request.response().setChunked(true);
    switch (request.path()) {
      case "/short" -> response.end("{}");
      case "/last" -> response.putHeader("Connection", "close").end("{}");
      case "/large" -> response.end(Buffer.buffer(new byte[8 << 20]));
      case "/flood" -> flood(response);
      default -> response.write("open");
    }
  }

  private void flood(HttpServerResponse response) {
    response
        .write(Buffer.buffer(new byte[16 << 10]))
        .onSuccess(
            unused -> {
              flooded.addAndGet(16 << 10);
              flood(response);
            });
  }

  private static void issue(String name, Path certificate, Path key) throws IOException {
    Authority.Issued issued = authority.client(name, Authority.EC);
    Files.write(certificate, Files.readAllBytes(issued.certificate()));
    Files.write(key, Files.readAllBytes(issued.key()));
  }

  private List<ClusterClient> clients(int count) {
    return Stream.generate(credentials.apiserver()::newSharingClient).limit(count).toList();
  }

  /** Has the clients ask all at once for replies that stay open. */
  @CanIgnoreReturnValue
  private static List<AsyncBody> hold(List<ClusterClient> clients) {
    var asked = clients.stream().map(client -> get(client, "/watch")).toList();
    List<AsyncBody> bodies = asked.stream().map(each -> headers(each).body()).toList();
    bodies.forEach(AsyncBody::consume);
    return bodies;
  }

  @CanIgnoreReturnValue
  private HttpConnection read(ClusterClient client) {
    return read(client, "/short");
  }

  /** Reads a whole reply, and gives the connection that it came on. */
  @CanIgnoreReturnValue
  private HttpConnection read(ClusterClient client, String path) {
    AsyncBody body = headers(get(client, path)).body();
    body.consume();
    body.done().orTimeout(30, SECONDS).join();
    return requests.get(requests.size() - 1).connection();
  }

  private static CompletableFuture<HttpResponse<AsyncBody>> get(ClusterClient client, String path) {
    return client.get(path, false, Map.of(), (bytes, body) -> body.consume());
  }

  private static HttpResponse<AsyncBody> headers(CompletableFuture<HttpResponse<AsyncBody>> reply) {
    return reply.orTimeout(30, SECONDS).join();
  }
}
