package dev.kubeskim.config;

/** One of the service's sockets, and the settings of its address. */
public enum Listener {
  HTTP("quarkus.http.host", "quarkus.http.port", 8080),
  HTTPS("quarkus.http.host", "quarkus.http.ssl-port", 8443),
  MANAGEMENT("quarkus.management.host", "quarkus.management.port", 9000);

  private final String hostKey;
  private final String portKey;
  private final int defaultPort;

  Listener(String hostKey, String portKey, int defaultPort) {
    this.hostKey = hostKey;
    this.portKey = portKey;
    this.defaultPort = defaultPort;
  }

  /** The socket that the API is sure to have. */
  public static Listener api(SettingsSource source) {
    return source.get("quarkus.http.insecure-requests").equalsIgnoreCase("disabled") ? HTTPS : HTTP;
  }

  public String hostKey() {
    return hostKey;
  }

  public String portKey() {
    return portKey;
  }

  public String host(SettingsSource source) {
    return source.parse(hostKey, String::strip, "127.0.0.1");
  }

  public int port(SettingsSource source) {
    return source.parse(portKey, SettingValues::port, defaultPort);
  }

  public String address(SettingsSource source) {
    String host = host(source);
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port(source);
  }
}
