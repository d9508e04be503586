package dev.kubeskim.peer;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.eclipse.microprofile.config.ConfigProvider;

/**
 * Serves; or with {@code warm-up}, makes each kind of request once for the start-up cache, and
 * exits.
 */
@QuarkusMain
public class Main implements QuarkusApplication {
  private static final String API = "/apis/" + Release.API_VERSION;

  private final ReleaseCache cache;

  Main(ReleaseCache cache) {
    this.cache = cache;
  }

  @Override
  public int run(String... args) throws Exception {
    if (List.of(args).equals(List.of("warm-up"))) {
      cache.synced().get(5, TimeUnit.MINUTES);
      warmUp();
    } else {
      Quarkus.waitForExit();
    }
    return 0;
  }

  private void warmUp() throws IOException {
    Release any = cache.select(Selector.parse(null, null)).findAny().orElse(null);
    if (any != null) {
      ObjectMeta meta = any.getMetadata();
      get(API + "/namespaces/" + meta.getNamespace() + "/releases/" + meta.getName(), Map.of());
    }
    String list = API + "/releases?labelSelector=!run";
    for (String path :
        List.of(
            "/ready",
            "/events",
            list + ",team=team-0000",
            list + ",team=team-0000&fields=spec.version,status.phase",
            list + "&fieldSelector=status.phase=Failed",
            list + "&fieldSelector=metadata.namespace=ns-000",
            list + "&sortBy=-spec.replicas&limit=10",
            list + "&groupBy=status.phase")) {
      get(path, Map.of());
    }
    get(
        list + "&limit=500",
        Map.of(
            "Accept", "application/json;as=Table;v=v1;g=meta.k8s.io", "Accept-Encoding", "gzip"));
  }

  /** Throws if the status is an error. */
  private static void get(String path, Map<String, String> headers) throws IOException {
    int port = ConfigProvider.getConfig().getValue("quarkus.http.port", Integer.class);
    URLConnection connection =
        URI.create("http://127.0.0.1:" + port + path).toURL().openConnection();
    headers.forEach(connection::setRequestProperty);
    try (InputStream body = connection.getInputStream()) {
      body.readAllBytes();
    }
  }
}
