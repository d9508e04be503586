package dev.kubeskim.upstream;

import static java.net.URLEncoder.encode;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.ChainHeader;
import dev.kubeskim.cache.ChainPhrases;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.selector.FieldSelector;
import io.fabric8.kubernetes.client.http.HttpHeaders;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Lists, watches and probes over HTTP. */
final class ApiserverListerWatcher implements ListerWatcher {
  private static final int PAGE_SIZE = 500;

  /** How long after its {@code timeoutSeconds} a silent watch counts as dead. */
  private static final Duration WATCH_GRACE = Duration.ofSeconds(3);

  /** The wait for more bytes after that, so that a backlog of events can still be read. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(1);

  private final ApiserverClient client;
  private final boolean hasUpstream;
  private final SharedDiscovery discovery;
  private final Turns probeTurns;
  private final Store store;
  private final ResourceSpec spec;
  private final TaskQueue tasks;

  /** The answer that it awaits from discovery, which goes on for others if we give up. */
  private @Nullable CompletableFuture<?> discovering;

  private long movesAtWatch;
  private @Nullable Report report;

  ApiserverListerWatcher(
      ApiserverClient client,
      boolean hasUpstream,
      SharedDiscovery discovery,
      Turns probeTurns,
      Store store,
      TaskQueue tasks) {
    this.client = client;
    this.hasUpstream = hasUpstream;
    this.discovery = discovery;
    this.probeTurns = probeTurns;
    this.store = store;
    this.spec = store.resource().spec();
    this.tasks = tasks;
  }

  @Override
  public CompletableFuture<JsonValue> serverVersion() {
    return await(discovery.serverVersion(store.resource()));
  }

  @Override
  public CompletableFuture<Optional<ResourceType>> discover() {
    return await(discovery.find(store.resource()));
  }

  private <T> CompletableFuture<T> await(CompletableFuture<T> shared) {
    store.sync().noteActivity();
    CompletableFuture<T> ours = new CompletableFuture<>();
    discovering = ours;
    shared.whenCompleteAsync((answer, failure) -> Futures.relay(shared, ours), tasks);
    return ours;
  }

  @Override
  public CompletableFuture<ListMeta> list(
      ResourceType type, ListOptions options, Duration timeout, Consumer<byte[]> items) {
    List<String> query = new ArrayList<>();
    if (options.paged()) {
      query.add("limit=" + PAGE_SIZE);
    }
    if (options.token() != null) {
      query.add("continue=" + encode(options.token(), UTF_8));
    }
    query.addAll(versionParameters("NotOlderThan", options.notOlderThan()));
    query.addAll(spec.selectorParameters());
    String namespace = options.namespace() != null ? options.namespace() : store.namespace();
    Request request = new Request("list", path(type, namespace, query), true, timeout);
    return get(
        request,
        () -> Replies.after(headers -> heardList(headers, namespace), Replies.list(items)));
  }

  private void heard(HttpHeaders headers) {
    report = Report.of(headers, store.resource());
  }

  /** A list that is merged from several watches has no one version, and cannot be watched. */
  private void heardList(HttpHeaders headers, @Nullable String namespace) {
    heard(headers);
    if (report != null
        && Filter.onlyNamespace(namespace, FieldSelector.parse(spec.fieldSelector())) == null
        && (report.shape().namespaces().size() > 1
            || headers.headers("Warning").stream()
                .anyMatch(text -> text.contains(ChainPhrases.LEFT_OUT)))) {
      throw new UpstreamException(
          UpstreamException.WRONG_SETTINGS,
          "list: the upstream caches several namespaces one by one: name them in "
              + spec.key("namespaces")
              + " too");
    }
  }

  @Override
  public @Nullable Report report() {
    return report;
  }

  @Override
  public String explainAbsence(ResourceName resource) {
    return hasUpstream || report != null
        ? "the upstream does not serve "
            + resource
            + ": is it in its skim.resources, and is its CRD installed?"
        : ListerWatcher.super.explainAbsence(resource);
  }

  @Override
  public CompletableFuture<Sample> probe(ResourceType type, long version) {
    // RBAC by resourceNames needs the selector on the name.
    FieldSelector fields = FieldSelector.parse(spec.fieldSelector());
    String name = fields.required(ObjectMeta.NAME);
    String namespace = store.namespace();
    if (report != null) {
      // An upstream must speak of the same objects as it does for our lists and watches.
      name = name == null ? ChainHeader.PROBED_NAME : name;
      namespace = type.namespaced() ? Filter.onlyNamespace(namespace, fields) : namespace;
    }
    return sample(type, namespace, version, "", name == null ? "" : nameIs(name));
  }

  @Override
  public CompletableFuture<Sample> find(ResourceType type, ObjectKey key, long version) {
    // With the namespace and the name, a list reads one key of etcd's. It needs no right to get.
    String others = spec.fieldSelector().isEmpty() ? "" : "," + spec.fieldSelector();
    String namespace = type.namespaced() ? key.namespace() : null;
    return sample(type, namespace, version, spec.labelSelector(), nameIs(key.name()) + others);
  }

  private static String nameIs(String name) {
    return "metadata.name=" + name.replaceAll("[\\\\,=]", "\\\\$0");
  }

  private static List<String> versionParameters(String match, long version) {
    if (version == CACHED) {
      return List.of("resourceVersion=0");
    }
    return version == NOW
        ? List.of()
        : List.of("resourceVersion=" + version, "resourceVersionMatch=" + match);
  }

  private CompletableFuture<Sample> sample(
      ResourceType type, @Nullable String namespace, long version, String labels, String fields) {
    List<String> query = new ArrayList<>(List.of("limit=1"));
    query.addAll(versionParameters("Exact", version));
    query.addAll(ResourceSpec.selectorParameters(labels, fields));
    Request request = new Request("probe", path(type, namespace, query), false, spec.freshFor());
    store.sync().noteActivity();
    return client.getInTurn(
        probeTurns, request, () -> Replies.after(this::heard, Replies.sample()), this::received);
  }

  @Override
  public CompletableFuture<Void> watch(
      ResourceType type, long version, long seconds, EventHandler events) {
    List<String> query = new ArrayList<>(List.of("watch=true", "allowWatchBookmarks=true"));
    query.addAll(List.of("resourceVersion=" + version, "timeoutSeconds=" + seconds));
    query.addAll(spec.selectorParameters());
    // Priority and Fairness may hold a watch back, and its timeout only runs from then on.
    Duration limit = WATCH_GRACE.plusSeconds(seconds);
    UnaryOperator<Duration> forEvents =
        open -> Collections.max(List.of(limit.minus(open), LAST_WAIT));
    String path = path(type, store.namespace(), query);
    Request request = new Request("watch", path, false, spec.freshFor(), forEvents);
    Consumer<HttpHeaders> opened =
        headers -> {
          heard(headers);
          events.onOpen();
        };
    return get(request, () -> Replies.after(opened, Replies.events(client.serverName(), events)))
        .thenRun(() -> movesAtWatch = client.moves());
  }

  @Override
  public boolean hasMovedSinceWatch() {
    return client.moves() != movesAtWatch;
  }

  private <T> CompletableFuture<T> get(Request request, Supplier<BodyReader<T>> reader) {
    store.sync().noteActivity();
    return client.get(request, reader, this::received);
  }

  private void received(long bytes) {
    store.sync().noteActivity();
    store.resource().counters().receivedBytes.add(bytes);
  }

  private static String path(ResourceType type, @Nullable String namespace, List<String> query) {
    return (type.group().isEmpty() ? "/api/" : "/apis/")
        + type.apiVersion()
        + (namespace == null ? "" : "/namespaces/" + encode(namespace, UTF_8))
        + ("/" + type.plural() + (query.isEmpty() ? "" : "?" + String.join("&", query)));
  }

  @Override
  public void disconnect() {
    client.disconnect();
  }

  @Override
  public void cancel() {
    if (discovering != null) {
      discovering.cancel(false);
    }
    client.cancel();
  }

  @Override
  public void close() {
    cancel();
    client.close();
  }
}
