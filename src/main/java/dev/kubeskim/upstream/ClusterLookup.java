package dev.kubeskim.upstream;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.client.ClusterClient;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.client.Endpoint;
import dev.kubeskim.config.ResourceEntry;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.SettingsException;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.kubeconfig.Loader;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ResourceAttributes;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.ServiceAccount;
import dev.kubeskim.upstream.ListerWatcher.ListOptions;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The line to the cluster of a command, which has no Quarkus. It is for one thread. */
public final class ClusterLookup implements ClusterReader, AutoCloseable {
  /** Somebody is waiting, and the command can do without an answer. */
  private static final Duration PATIENCE = Duration.ofSeconds(15);

  private static final Duration PAGE_TIME = Duration.ofMillis(Lister.MAX_LIST_MILLIS);
  private static final String REVIEWS = "authorization.k8s.io/v1";

  private final Vertx vertx;
  private final ClusterCredentials credentials;
  private final DiscoveryClient documents;
  private final ClusterClient reviews;
  private @Nullable UpstreamShape upstream;

  private ClusterLookup(Vertx vertx, ClusterCredentials credentials) {
    this.vertx = vertx;
    this.credentials = credentials;
    this.documents = new DiscoveryClient(credentials.apiserver());
    this.reviews = credentials.newClient(1);
  }

  /**
   * Connects as the service would. {@code version} is kube-skim's own.
   *
   * @throws SettingsException if there are no usable credentials
   */
  public static ClusterLookup open(String version, Settings settings) {
    return open(vertx -> new ClusterCredentials(vertx, version, settings));
  }

  /** The same with no {@code skim.upstream}, which is often out of reach from outside a cluster. */
  public static ClusterLookup ofApiserver(String version) {
    return open(
        vertx ->
            new ClusterCredentials(
                vertx, "kube-skim/" + version, Loader.ofProcess(), InstantSource.system()));
  }

  private static ClusterLookup open(Function<Vertx, ClusterCredentials> credentials) {
    FileSystemOptions noCache = new FileSystemOptions().setClassPathResolvingEnabled(false);
    Vertx vertx =
        Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setFileSystemOptions(noCache));
    try {
      return new ClusterLookup(vertx, credentials.apply(vertx));
    } catch (SettingsException refused) {
      vertx.close();
      throw refused;
    }
  }

  @Override
  public @Nullable ResourceType find(ResourceSpec spec) throws IOException {
    Store store = new CachedResource(spec, Ticker.systemTicker()).stores().get(0);
    try (BlockingSource source = open(store)) {
      return source.discover(PATIENCE);
    } catch (UpstreamException e) {
      throw failure(credentials.upstream(), e);
    }
  }

  @Override
  public ApiResources served(List<ResourceEntry> entries) throws IOException {
    try (ClusterDiscovery discovery = new ClusterDiscovery(credentials)) {
      return discovery.read(entries);
    } catch (IOException e) {
      throw new IOException(credentials.upstream().url() + ": " + e.getMessage(), e);
    }
  }

  @Override
  public JsonValue definition(ResourceType type) throws IOException {
    if (!type.group().contains(".")) {
      return JsonValue.MISSING;
    }
    ClusterDiscovery.Reply reply =
        documents.get(Discovery.DEFINITIONS + type.qualifiedName(), Map.of());
    return reply.code() == 404 ? JsonValue.MISSING : read("get", reply.code(), reply.body());
  }

  @Override
  public boolean allows(@Nullable ServiceAccount account, ResourceAttributes action)
      throws IOException {
    String kind = account == null ? "SelfSubjectAccessReview" : "SubjectAccessReview";
    Map<String, Object> spec =
        Json.object(
            "user", account == null ? null : account.username(),
            "groups", account == null ? null : account.groups(),
            "resourceAttributes", action.asJson());
    byte[] review = Json.encode(Json.object("apiVersion", REVIEWS, "kind", kind, "spec", spec));
    String path = "/apis/" + REVIEWS + "/" + kind.toLowerCase(Locale.ROOT) + "s";
    try {
      HttpResponse<byte[]> reply = reviews.post(path, review, PATIENCE).join();
      return read(kind, reply.code(), reply.body()).get("status").get("allowed").isTrue();
    } catch (CompletionException e) {
      throw failure(credentials.apiserver(), UpstreamException.broken(kind, e));
    }
  }

  private JsonValue read(String phase, int code, byte[] body) throws IOException {
    JsonValue document = Json.parse(body);
    if (code >= 300) {
      throw failure(
          credentials.apiserver(), UpstreamException.refused(phase, code, document, null));
    }
    return document;
  }

  @Override
  public void list(Store store, ResourceType type, Consumer<byte[]> items) throws IOException {
    try (BlockingSource source = open(store)) {
      String token = null;
      do {
        token = page(source, type, token, items).continueToken();
      } while (token != null);
      upstream = source.upstream();
    } catch (UpstreamException e) {
      throw failure(credentials.upstream(), e);
    }
  }

  @Override
  public @Nullable UpstreamShape upstream() {
    return upstream;
  }

  /** Waits as long as an overloaded apiserver asks, a few times. */
  private static ListMeta page(
      BlockingSource source, ResourceType type, @Nullable String token, Consumer<byte[]> items)
      throws UpstreamException {
    for (int retries = Lister.PAGE_RETRIES; ; retries--) {
      try {
        return source.list(type, new ListOptions(true, token, ListerWatcher.NOW), PAGE_TIME, items);
      } catch (UpstreamException e) {
        if (e.code() != 429 || retries == 0) {
          throw e;
        }
        LockSupport.parkNanos(Math.max(e.retryAfter().toNanos(), TimeUnit.SECONDS.toNanos(1)));
      }
    }
  }

  private BlockingSource open(Store store) {
    return new BlockingSource(credentials, store);
  }

  /** A 401 would be the answer to every other question too. */
  private static IOException failure(Endpoint server, UpstreamException why) {
    String message = server.url() + ": " + why.getMessage();
    return why.code() >= 400 && why.code() != 401
        ? new RefusedException(why.code(), message)
        : new IOException(message, why);
  }

  @Override
  public void close() {
    documents.close();
    reviews.close();
    credentials.close();
    vertx.close();
  }
}
