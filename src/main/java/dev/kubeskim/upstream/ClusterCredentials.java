package dev.kubeskim.upstream;

import dev.kubeskim.config.SettingsException;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.TokenRefreshInterceptor;
import io.fabric8.kubernetes.client.vertx.VertxHttpClientFactory;
import io.vertx.core.Vertx;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;

/** The apiserver's address and our credentials for it, as fabric8 finds and refreshes them. */
@Singleton
public final class ClusterCredentials {
  private static final String KEY = "KUBECONFIG";

  private final Config config = find();
  private final String url = config.getMasterUrl().replaceFirst("/$", "");
  private final Vertx vertx;
  private final ExecutorService blocking =
      Executors.newFixedThreadPool(2, task -> new Thread(task, "credentials"));

  ClusterCredentials(
      Vertx vertx, @ConfigProperty(name = "quarkus.application.version") String version) {
    this.vertx = vertx;
    // Otherwise fabric8 retries ten times unseen, and an outage would look like a slow answer.
    config.setRequestRetryBackoffLimit(0);
    config.setUserAgent("kube-skim/" + version);
    Logger.getLogger(ClusterCredentials.class).infof("reading from %s", url());
  }

  /** From a kubeconfig or from the pod. With neither, fabric8 would guess an address. */
  private static Config find() {
    Object files = Config.getKubeconfigFilenames();
    Config config;
    try {
      config = Config.autoConfigure(null);
    } catch (RuntimeException e) {
      // The parser's message would quote the file, credentials and all.
      throw new SettingsException(
          KEY, "cannot read a kubeconfig from " + files + "; try it with kubectl");
    }
    boolean inPod =
        System.getenv("KUBERNETES_SERVICE_HOST") != null && config.getAutoOAuthToken() != null;
    boolean hasContext =
        config.getCurrentContext() != null
            && !config.getMasterUrl().startsWith(Config.DEFAULT_MASTER_URL);
    if (!inPod && !hasContext) {
      String problem = "no kubeconfig with a current context at %s, and no pod credentials; ";
      String mend = "set KUBECONFIG, or run in a pod with its token mounted";
      throw new SettingsException(KEY, problem.formatted(files) + mend);
    }
    return config;
  }

  /** The address, with no slash at the end. */
  public String url() {
    return url;
  }

  /** For calls that may read a token file or run a credential plugin, and so may block. */
  public Executor executor() {
    return blocking;
  }

  @PreDestroy
  void close() {
    blocking.shutdownNow();
  }

  /** A client with connections of its own. */
  public HttpClient newClient() {
    HttpClient.Factory factory = new VertxHttpClientFactory(vertx);
    return factory
        .newBuilder(config)
        // At TRACE level this one would log tokens.
        .addOrReplaceInterceptor("HttpLogging", null)
        .addOrReplaceInterceptor(
            TokenRefreshInterceptor.NAME,
            new TokenRefreshInterceptor(config, factory, Instant.now()) {
              /** A refresh reads files or runs a credential plugin: not for an event loop. */
              @Override
              public CompletableFuture<Boolean> afterFailure(
                  BasicBuilder builder, HttpResponse<?> response, RequestTags tags) {
                if (shouldFail(response)) {
                  return CompletableFuture.completedFuture(false);
                }
                // Now, while the connection is still this reply's: later it may be the retry's.
                if (response.body() instanceof AsyncBody refused) {
                  refused.cancel();
                }
                return CompletableFuture.completedFuture(null)
                    .thenComposeAsync(
                        unused -> super.afterFailure(builder, response, tags), blocking);
              }
            })
        .build();
  }
}
