package dev.kubeskim;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.TokenRefreshInterceptor;
import io.fabric8.kubernetes.client.vertx.VertxHttpClientFactory;
import io.vertx.core.Vertx;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The apiserver's address and our credentials for it, as fabric8 finds and refreshes them. */
final class Cluster {
  private static final String KEY = "KUBECONFIG";

  private final Config config;

  private Cluster(Config config) {
    this.config = config;
  }

  /** From a kubeconfig or from the pod. With neither, fabric8 would guess an address. */
  static Cluster find() {
    Config config;
    try {
      config = Config.autoConfigure(null);
    } catch (RuntimeException e) {
      // The parser's message would quote the file, credentials and all.
      throw new SettingsException(
          KEY,
          "cannot read a kubeconfig from "
              + Config.getKubeconfigFilenames()
              + "; try it with kubectl");
    }
    boolean inPod =
        System.getenv("KUBERNETES_SERVICE_HOST") != null && config.getAutoOAuthToken() != null;
    boolean hasContext =
        config.getCurrentContext() != null
            && !config.getMasterUrl().startsWith(Config.DEFAULT_MASTER_URL);
    if (!inPod && !hasContext) {
      throw new SettingsException(
          KEY,
          "no kubeconfig with a current context at %s, and no pod credentials; set KUBECONFIG, or run in a pod with its token mounted"
              .formatted(Config.getKubeconfigFilenames()));
    }
    // Otherwise fabric8 retries ten times unseen, and an outage would look like a slow answer.
    config.setRequestRetryBackoffLimit(0);
    config.setUserAgent("kube-skim/" + Main.version());
    return new Cluster(config);
  }

  /** The address, with no slash at the end. */
  String url() {
    return config.getMasterUrl().replaceFirst("/$", "");
  }

  /** A client with connections of its own. */
  HttpClient newClient(Vertx vertx, Executor blocking) {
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
