package dev.kubeskim.testbed;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * A fake apiserver with one namespaced resource, for what a real one cannot be made to do. Left
 * alone it is healthy and empty. Each {@code on...} method takes the scripts for the next requests
 * of its kind, in order; the last one repeats.
 */
public final class ScriptedUpstream implements AutoCloseable {
  public static final String GROUP = "scripted.example.com";
  public static final String API_VERSION = GROUP + "/v1";
  public static final String RESOURCE = "widgets." + GROUP;
  public static final String NAMESPACE = "default";

  /** The cluster-wide list. */
  public static final String PATH = "/apis/" + API_VERSION + "/widgets";

  private static final Pattern COLLECTION =
      Pattern.compile("/apis/" + Pattern.quote(API_VERSION) + "(/namespaces/[^/]+)?/widgets");
  private static final Map<String, String> DISCOVERY = discovery();

  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Queue<Exchange> requests = new ConcurrentLinkedQueue<>();
  private final Map<Call, Deque<Script>> scripts = new EnumMap<>(Call.class);
  private final BlockingQueue<Script> emitted = new LinkedBlockingQueue<>();
  private volatile Exchange newestWatch;
  private volatile Predicate<Exchange> admitted = request -> true;
  private volatile Script review = Script.status(404, "NotFound");

  private volatile Script forwarded;

  private ScriptedUpstream(HttpServer server) throws IOException {
    onList(Script.list(1));
    onWatch(live());
    onProbe(ScriptedUpstream::sayNothing);
    script(Call.OTHER, ScriptedUpstream::discover);
    this.server = server;
    server.bind(new InetSocketAddress(Scratch.LOOPBACK, 0), 1024);
    server.setExecutor(threads);
    server.createContext("/", this::answer);
    server.start();
  }

  public static ScriptedUpstream start() {
    return Unchecked.get(() -> new ScriptedUpstream(HttpServer.create()));
  }

  /** Over TLS. It asks for a client certificate, and takes any or none. */
  public static ScriptedUpstream start(Authority.Issued certificate) {
    return Unchecked.get(() -> new ScriptedUpstream(certificate.server()));
  }

  public static String widget(String name, long version) {
    return widget(name, version, "{}");
  }

  /** A Widget's JSON: the body, which {@link Json#json} must take, with type and identity added. */
  public static String widget(String name, long version, Object body) {
    ObjectNode object =
        ((ObjectNode) Json.json(body)).put("apiVersion", API_VERSION).put("kind", "Widget");
    object
        .withObjectProperty("metadata")
        .put("name", name)
        .put("namespace", NAMESPACE)
        .put("uid", "uid-" + name)
        .put("resourceVersion", Long.toString(version));
    return object.toString();
  }

  public static String path(String name) {
    return "/apis/%s/namespaces/%s/widgets/%s".formatted(API_VERSION, NAMESPACE, name);
  }

  public String url() {
    return (server instanceof HttpsServer ? "https" : "http") + "://127.0.0.1:" + port();
  }

  public int port() {
    return server.getAddress().getPort();
  }

  /** From now on, answers 401 to every other request. */
  public void admitOnly(Predicate<Exchange> requests) {
    admitted = requests;
  }

  /** For POSTs, such as access reviews. */
  public void onReview(Script script) {
    review = script;
  }

  /** For writes, and for whatever is under the core group, where it has no resource of its own. */
  public void onForwarded(Script script) {
    forwarded = script;
  }

  public Path kubeconfig() {
    return Kubeconfig.write(url());
  }

  public void onList(Script... next) {
    script(Call.LIST, next);
  }

  /** For lists with {@code limit=1}. Left alone, they give nothing to compare. */
  public void onProbe(Script... next) {
    script(Call.PROBE, next);
  }

  public void onWatch(Script... next) {
    script(Call.WATCH, next);
  }

  /** For discovery, and every other path. */
  public void onOther(Script... next) {
    script(Call.OTHER, next);
  }

  /** The default watch: it plays what is {@linkplain #emit emitted}, and ends on time. */
  public Script live() {
    return exchange -> {
      newestWatch = exchange;
      exchange.write(new byte[0]);
      long seconds = Long.parseLong(Objects.toString(exchange.query("timeoutSeconds"), "3600"));
      while (Instant.now().isBefore(exchange.received().plusSeconds(seconds))) {
        // An older watch may have been abandoned, which cannot be seen without writing to it.
        Script next = exchange.equals(newestWatch) ? emitted.poll() : null;
        if (next == null) {
          TimeUnit.MILLISECONDS.sleep(10);
        } else {
          next.play(exchange);
        }
      }
    };
  }

  /** Plays a script on the newest {@link #live} watch, or on the next if none is open. */
  public void emit(Script script) {
    emitted.add(script);
  }

  /** Every request so far, discovery included. */
  public List<Exchange> requests() {
    return List.copyOf(requests);
  }

  public List<Exchange> lists() {
    return requestsOf(Call.LIST);
  }

  public List<Exchange> watches() {
    return requestsOf(Call.WATCH);
  }

  @Override
  public void close() {
    threads.shutdownNow();
    server.stop(0);
  }

  private List<Exchange> requestsOf(Call kind) {
    return requests.stream().filter(request -> kindOf(request) == kind).toList();
  }

  private synchronized void script(Call kind, Script... next) {
    scripts.put(kind, new ArrayDeque<>(List.of(next)));
  }

  private synchronized Script nextScript(Call kind) {
    Deque<Script> queue = scripts.get(kind);
    return queue.size() > 1 ? queue.remove() : queue.element();
  }

  private void answer(HttpExchange http) {
    Exchange exchange = new Exchange(http);
    Script script =
        !admitted.test(exchange) ? Script.status(401, "Unauthorized") : scriptFor(exchange);
    requests.add(exchange);
    Unchecked.run(() -> script.then(Exchange::finish).play(exchange));
  }

  private Script scriptFor(Exchange request) {
    if (forwarded != null
        && (!request.method().equals("GET") || request.path().startsWith("/api/v1/"))) {
      return forwarded;
    }
    return request.method().equals("POST") ? review : nextScript(kindOf(request));
  }

  private static Call kindOf(Exchange request) {
    return COLLECTION.matcher(request.path()).matches() ? request.call() : Call.OTHER;
  }

  /** A page with no count, or for one object a reply from before all others. */
  private static void sayNothing(Exchange probe) throws IOException, InterruptedException {
    long version = probe.query("fieldSelector") == null ? Integer.MAX_VALUE : 1;
    Script.page(version, "more").play(probe);
  }

  private static void discover(Exchange exchange) throws IOException, InterruptedException {
    String document = DISCOVERY.get(exchange.path());
    Script script =
        document == null
            ? Script.status(404, "NotFound")
            : Script.body(Json.json(document).toString());
    script.play(exchange);
  }

  private static Map<String, String> discovery() {
    String version = "{'groupVersion': '%s', 'version': 'v1'}".formatted(API_VERSION);
    String group =
        "{'kind': 'APIGroup', 'name': '%s', 'versions': [%s], 'preferredVersion': %s}"
            .formatted(GROUP, version, version);
    String widgets =
        """
        {'kind': 'APIResourceList', 'groupVersion': '%s', 'resources': [
          {'name': 'widgets', 'singularName': 'widget', 'kind': 'Widget', 'namespaced': true,
           'verbs': ['get', 'list', 'watch']}]}
        """
            .formatted(API_VERSION);
    return Map.ofEntries(
        Map.entry("/version", "{'major': '1', 'minor': '34', 'gitVersion': 'v1.34.3'}"),
        Map.entry("/api", "{'kind': 'APIVersions', 'versions': ['v1']}"),
        Map.entry("/api/v1", "{'kind': 'APIResourceList', 'groupVersion': 'v1', 'resources': []}"),
        Map.entry("/apis", "{'kind': 'APIGroupList', 'groups': [" + group + "]}"),
        Map.entry("/apis/" + GROUP, group),
        Map.entry("/apis/" + API_VERSION, widgets));
  }
}
