package dev.kubeskim.testbed;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;

/** A real Prometheus. */
public final class Prometheus implements AutoCloseable {
  private static final String VERSION = "2.34.0";

  private final Running process;
  private final Http api;

  private Prometheus(Running process, Http api) {
    this.process = process;
    this.api = api;
  }

  /** Its discovery of Services is a client-go informer. It scrapes nothing. */
  public static Prometheus discoveringServicesAt(String url) {
    String config =
        """
        scrape_configs:
          - job_name: services
            kubernetes_sd_configs: [{role: service, api_server: "%s"}]
            relabel_configs: [{source_labels: [__address__], regex: ".*", action: drop}]
        """;
    return start(config.formatted(url));
  }

  /** It scrapes, and evaluates the rules, every second. */
  public static Prometheus alerting(String scrapeConfigs, String rules) {
    String global =
        """
        global: {scrape_interval: 1s, evaluation_interval: 1s}
        rule_files: ["%s"]
        """;
    return start(global.formatted(Scratch.file("rules.yaml", rules)) + scrapeConfigs);
  }

  private static Prometheus start(String config) {
    String prefix =
        Command.of(
                Scratch.ROOT.resolve("hack/conda-env"),
                "prometheus-" + VERSION,
                "prometheus=" + VERSION)
            .run(ControlPlane.INSTALL_TIME)
            .ok()
            .strip();
    String address = "127.0.0.1:" + Scratch.port();
    Command command =
        Command.of(
            Path.of(prefix, "bin", "prometheus"),
            "--config.file=" + Scratch.file("prometheus.yaml", config),
            "--storage.tsdb.path=" + Scratch.folder("tsdb"),
            "--web.listen-address=" + address);
    return new Prometheus(command.isolated().start(), Http.at("http://" + address));
  }

  /** The labels of each port of each Service that the informer holds. */
  public List<JsonNode> targets() {
    return api.get("/api/v1/targets").ok().json().findValues("discoveredLabels");
  }

  /** The labels of each alert that is firing. */
  public List<JsonNode> firing() {
    return Json.elements(api.get("/api/v1/alerts").ok().json().at("/data/alerts")).stream()
        .filter(alert -> alert.path("state").asText().equals("firing"))
        .map(alert -> alert.path("labels"))
        .toList();
  }

  @Override
  public void close() {
    process.close();
  }
}
