package dev.kubeskim.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.client.ClusterClient;
import dev.kubeskim.client.RequestFailure;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ObjectKey;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A fleet's Leases on the apiserver. It is for one thread at a time. */
final class LeaseClient implements Leases, AutoCloseable {
  /** For the deletion of our own Lease, which holds up a stop. */
  static final Duration LAST_TIMEOUT = Duration.ofSeconds(3);

  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** A Lease is small, but the apiserver would let its annotations take 256 KiB. */
  private static final int LEASES_A_PAGE = 25;

  private static final int MAX_LEASES = 250;

  private final Supplier<ClusterClient> clients;
  private final String fleet;
  private final String path;
  private @Nullable ClusterClient client;

  LeaseClient(Supplier<ClusterClient> clients, ObjectKey fleet) {
    this.clients = clients;
    this.fleet = fleet.name();
    this.path = "/apis/coordination.k8s.io/v1/namespaces/" + fleet.namespace() + "/leases";
  }

  @Override
  public List<Lease> list() throws IOException {
    String selector = URLEncoder.encode(Lease.FLEET_LABEL + "=" + fleet, UTF_8);
    String first = path + "?labelSelector=" + selector + "&limit=" + LEASES_A_PAGE;
    List<Lease> leases = new ArrayList<>();
    for (String next = first; leases.size() < MAX_LEASES; ) {
      JsonValue page = await("list", client().read(next, TIMEOUT));
      if (!page.get("kind").text().equals("LeaseList")) {
        throw new IOException("cannot list Leases: the answer is no LeaseList");
      }
      page.get("items").elements().forEach(item -> leases.add(Lease.of(item)));
      String token = page.get("metadata").get("continue").text();
      if (token.isEmpty()) {
        return leases;
      }
      next = first + "&continue=" + URLEncoder.encode(token, UTF_8);
    }
    throw new IOException("the fleet has more than " + MAX_LEASES + " Leases");
  }

  @Override
  public void write(Lease lease) throws IOException {
    if (lease.resourceVersion().isEmpty()) {
      await("create", send("POST", path, lease.toJson(fleet)));
    } else {
      await("update", send("PUT", pathOf(lease.name()), lease.toJson(fleet)));
    }
  }

  @Override
  public void deleteIfUnchanged(Lease lease) throws IOException {
    var options = Json.object("preconditions", Map.of("resourceVersion", lease.resourceVersion()));
    await("delete", send("DELETE", pathOf(lease.name()), options), 404, 409);
  }

  @Override
  public void delete(String name) throws IOException {
    var sent = send("DELETE", pathOf(name), Map.of());
    await("delete", sent.orTimeout(LAST_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS), 404);
  }

  private String pathOf(String name) {
    return path + "/" + URLEncoder.encode(name, UTF_8);
  }

  private CompletableFuture<HttpResponse<byte[]>> send(
      String method, String target, Map<String, Object> body) {
    return client().write(method, target, new String(Json.encode(body), UTF_8), TIMEOUT);
  }

  private JsonValue await(
      String verb, CompletableFuture<HttpResponse<byte[]>> sent, Integer... harmless)
      throws IOException {
    HttpResponse<byte[]> response;
    try {
      response = sent.get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException | TimeoutException e) {
      // The connection may be dead with no sign of it.
      close();
      throw new IOException("cannot " + verb + " Leases: " + RequestFailure.of(e).message(), e);
    } catch (InterruptedException e) {
      close();
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("it is stopping");
    }
    JsonValue body = response.body() == null ? JsonValue.MISSING : Json.parse(response.body());
    if (!response.isSuccessful() && !List.of(harmless).contains(response.code())) {
      throw new IOException(
          "cannot %s Leases: %d %s".formatted(verb, response.code(), said(body)).strip());
    }
    return body;
  }

  /** The message of a Status, as one line of a bounded length. */
  private static String said(JsonValue status) {
    String message = status.get("message").text().replaceAll("\\p{Cntrl}", " ");
    return message.substring(0, Math.min(message.length(), 300));
  }

  private ClusterClient client() {
    if (client == null) {
      client = clients.get();
    }
    return client;
  }

  /** The next request opens a new connection. */
  @Override
  public void close() {
    if (client != null) {
      client.close();
      client = null;
    }
  }
}
