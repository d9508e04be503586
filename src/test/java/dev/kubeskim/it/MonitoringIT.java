package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Metrics;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A query on a metric that does not exist is no error to Prometheus: its alert just never fires.
 */
class MonitoringIT {
  private static final Pattern SELECTOR =
      Pattern.compile("\\b((?:skim|jvm|process)_\\w+)(\\{[^}]*})?");

  /** Status codes are left out: each has a series only once it has been answered. */
  private static final Pattern LABEL = Pattern.compile("\\b(?!code=)(\\w+)=\"([^\"]*)\"");

  private static Metrics exported;

  @BeforeAll
  static void scrapeAfterOneRead() {
    ControlPlane cluster = ControlPlane.shared();
    Crd widgets = cluster.crd().install();
    try (Skim skim =
        Skim.on(cluster).resource("widgets", widgets).set("skim.auth.mode", "kubernetes").start()) {
      skim.api().withToken(cluster.adminToken()).get(widgets.path()).ok();
      skim.eventually(() -> skim.metric("skim_requests_total", "code", "200"));
      exported = skim.metrics();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"alerts.yaml", "dashboard.json"})
  void everySeriesThatIsQueriedIsExported(String file) throws IOException {
    List<MatchResult> selectors =
        new YAMLMapper()
                .readTree(Scratch.ROOT.resolve("k8s/monitoring").resolve(file).toFile())
                .findValuesAsText("expr")
                .stream()
                .flatMap(query -> SELECTOR.matcher(query).results())
                .toList();

    assertThat(selectors).isNotEmpty().allSatisfy(MonitoringIT::assertExported);
  }

  private static void assertExported(MatchResult selector) {
    String[] labels =
        LABEL
            .matcher(selector.group())
            .results()
            .flatMap(label -> List.of(label.group(1), label.group(2)).stream())
            .toArray(String[]::new);
    assertThat(exported.series(selector.group(1), labels)).as(selector.group()).isNotEmpty();
  }
}
