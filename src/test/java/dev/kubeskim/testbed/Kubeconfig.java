package dev.kubeskim.testbed;

import java.nio.file.Path;
import java.util.Map;

/** Writes kubeconfig files. */
public final class Kubeconfig {
  private Kubeconfig() {}

  /** For a plain-HTTP server that needs no credentials. */
  public static Path write(String url) {
    return write(Map.of("server", url), Map.of());
  }

  public static Path write(String url, Path authority, String token) {
    return write(
        Map.of("server", url, "certificate-authority", authority.toString()),
        Map.of("token", token));
  }

  /** With any fields in the one cluster and the one user. */
  public static Path write(Map<String, ?> cluster, Map<String, ?> user) {
    String text =
        """
        apiVersion: v1
        kind: Config
        clusters: [{name: test, cluster: %s}]
        users: [{name: test, user: %s}]
        contexts: [{name: test, context: {cluster: test, user: test}}]
        current-context: test
        """
            .formatted(Json.json(cluster), Json.json(user));
    return Scratch.file("kubeconfig", text);
  }
}
