package dev.kubeskim.kubeconfig;

import dev.kubeskim.json.JsonValue;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where a server is, and how to know it.
 *
 * @param tlsServerName the name that its certificate must have, if not the URL's host
 * @param authority null to trust the authorities that Java does
 * @param proxy from {@code proxyUrl}, or else from the environment
 * @param execExtension the settings that this cluster has for an exec plugin, or missing
 */
public record Cluster(
    Url server,
    String tlsServerName,
    boolean insecureSkipTlsVerify,
    @Nullable Pem authority,
    String proxyUrl,
    @Nullable Proxy proxy,
    boolean disableCompression,
    JsonValue execExtension) {
  private static final String INSECURE = "insecure-skip-tls-verify";
  private static final List<String> FIELDS =
      List.of(
          "server",
          "tls-server-name",
          INSECURE,
          "certificate-authority",
          "certificate-authority-data",
          "proxy-url",
          "disable-compression",
          "extensions");

  /** A server that no kubeconfig describes. */
  public static Cluster at(Url server, @Nullable Pem authority, Map<String, String> environment) {
    Proxy proxy = Proxy.fromEnvironment(server, environment);
    return new Cluster(server, "", false, authority, "", proxy, false, JsonValue.MISSING);
  }

  static Cluster read(Stanza cluster, Map<String, String> environment, Consumer<String> warnings) {
    cluster.warnOfUnknown(warnings, FIELDS);
    Url server = Url.parse(cluster.required("server"));
    if (server == null || !List.of("http", "https").contains(server.scheme())) {
      throw cluster.wrong("server", "it is not an http:// or https:// URL");
    }
    if (!server.userInfo().isEmpty()) {
      throw cluster.wrong("server", "a user in the URL is not supported; put it under users");
    }
    Pem authority = cluster.pem("certificate-authority");
    if (server.isTls() && authority != null && cluster.flag(INSECURE)) {
      throw cluster.wrong(INSECURE, "it cannot be used with " + authority + "; remove one of them");
    }
    String proxyUrl = cluster.text("proxy-url");
    if (!proxyUrl.isEmpty() && !proxyUrl.contains("://")) {
      throw cluster.wrong("proxy-url", "it must begin with http:// or socks5://");
    }
    return new Cluster(
        server,
        cluster.text("tls-server-name"),
        cluster.flag(INSECURE),
        server.isTls() ? authority : null,
        proxyUrl,
        proxyUrl.isEmpty()
            ? Proxy.fromEnvironment(server, environment)
            : Proxy.parse(proxyUrl, problem -> cluster.wrong("proxy-url", problem)),
        cluster.flag("disable-compression"),
        cluster.children("extensions").stream()
            .filter(named -> named.text("name").equals("client.authentication.k8s.io/exec"))
            .map(named -> named.fields().get("extension"))
            .findFirst()
            .orElse(JsonValue.MISSING));
  }

  @Override
  public String toString() {
    return server + (proxy == null ? "" : " through " + proxy);
  }
}
