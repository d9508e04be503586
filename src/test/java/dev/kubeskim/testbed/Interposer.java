package dev.kubeskim.testbed;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodySubscribers;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * A loopback relay that speaks HTTP. It shows each request, and passes it to a real apiserver as
 * the administrator's unless a {@link Script} is waiting to answer it.
 */
public final class Interposer implements AutoCloseable {
  private final ControlPlane cluster;
  private final HttpClient client;
  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Map<String, Route> routes = new ConcurrentHashMap<>();

  private Interposer(ControlPlane cluster) throws IOException {
    this.cluster = cluster;
    client = Http.newClient().sslContext(Tls.trusting(cluster.authority())).build();
    server = HttpServer.create(new InetSocketAddress(Scratch.LOOPBACK, 0), 0);
    server.setExecutor(threads);
    server.createContext("/", this::answer);
    server.start();
  }

  public static Interposer to(ControlPlane cluster) {
    return Unchecked.get(() -> new Interposer(cluster));
  }

  public Path kubeconfig() {
    return Kubeconfig.write(url());
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  public Route route(String path) {
    return routes.computeIfAbsent(path, unused -> new Route());
  }

  @Override
  public void close() {
    threads.shutdownNow();
    server.stop(0);
  }

  private void answer(HttpExchange http) {
    Exchange exchange = new Exchange(http);
    Unchecked.run(
        () -> route(exchange.path()).take(exchange).then(Exchange::finish).play(exchange));
  }

  /** The requests for one collection. */
  public final class Route {
    private final Queue<Exchange> requests = new ConcurrentLinkedQueue<>();
    private final Map<Call, Queue<Script>> scripts = new ConcurrentHashMap<>();
    private final Queue<Script> watchEndings = new ConcurrentLinkedQueue<>();

    private Route() {}

    /** Answers the next requests of a kind with these scripts, one each. */
    public void answer(Call call, Script... next) {
      scripts(call).addAll(List.of(next));
    }

    /** Discards the scripts that no request has taken. */
    public void heal() {
      scripts.clear();
    }

    /** Ends the real watch that is open, or else the next, with this script. */
    public void endWatch(Script ending) {
      watchEndings.add(ending);
    }

    /** The script that passes on the apiserver's own answer. */
    public Script forward() {
      return this::forward;
    }

    public List<Exchange> requests(Call call) {
      return requests.stream().filter(request -> request.call() == call).toList();
    }

    /** Waits for at least this many requests of a kind, and returns all there are. */
    public List<Exchange> await(Call call, int count) {
      return Eventually.await()
          .alias(count + " of " + call)
          .until(() -> requests(call), seen -> seen.size() >= count);
    }

    private Queue<Script> scripts(Call call) {
      return scripts.computeIfAbsent(call, unused -> new ConcurrentLinkedQueue<>());
    }

    private Script take(Exchange exchange) {
      Script script = scripts(exchange.call()).poll();
      requests.add(exchange);
      return script == null ? forward() : script;
    }

    private void forward(Exchange exchange) throws IOException, InterruptedException {
      BlockingQueue<byte[]> chunks = new LinkedBlockingQueue<>();
      Future<?> reply =
          client.sendAsync(
              HttpRequest.newBuilder(URI.create(cluster.url() + exchange.target()))
                  .header("Authorization", "Bearer " + cluster.adminToken())
                  .build(),
              head -> {
                exchange.status(head.statusCode());
                chunks.add(new byte[0]);
                return BodySubscribers.ofByteArrayConsumer(chunk -> chunk.ifPresent(chunks::add));
              });
      while (!reply.isDone() || !chunks.isEmpty()) {
        byte[] chunk = chunks.poll(20, TimeUnit.MILLISECONDS);
        if (chunk != null) {
          exchange.write(chunk);
        } else if (exchange.call() == Call.WATCH && !watchEndings.isEmpty()) {
          watchEndings.remove().play(exchange);
          return;
        }
      }
      Unchecked.run(reply::get);
    }
  }
}
