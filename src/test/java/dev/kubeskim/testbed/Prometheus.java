package dev.kubeskim.testbed;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;

/** A real Prometheus, whose discovery of Services is a client-go informer. It scrapes nothing. */
public final class Prometheus implements AutoCloseable {
  private static final String VERSION = "2.34.0";

  private final Running process;
  private final Http api;

  private Prometheus(Running process, Http api) {
    this.process = process;
    this.api = api;
  }

  public static Prometheus discoveringServicesAt(String url) {
    String prefix =
        Command.of(
                Scratch.ROOT.resolve("hack/conda-env"),
                "prometheus-" + VERSION,
                "prometheus=" + VERSION)
            .run(ControlPlane.INSTALL_TIME)
            .ok()
            .strip();
    String config =
        """
        scrape_configs:
          - job_name: services
            kubernetes_sd_configs: [{role: service, api_server: "%s"}]
            relabel_configs: [{source_labels: [__address__], regex: ".*", action: drop}]
        """;
    String address = "127.0.0.1:" + Scratch.port();
    Command command =
        Command.of(
            Path.of(prefix, "bin", "prometheus"),
            "--config.file=" + Scratch.file("prometheus.yaml", config.formatted(url)),
            "--storage.tsdb.path=" + Scratch.folder("tsdb"),
            "--web.listen-address=" + address);
    return new Prometheus(command.isolated().start(), Http.at("http://" + address));
  }

  /** The labels of each port of each Service that the informer holds. */
  public List<JsonNode> targets() {
    return api.get("/api/v1/targets").ok().json().findValues("discoveredLabels");
  }

  @Override
  public void close() {
    process.close();
  }
}
