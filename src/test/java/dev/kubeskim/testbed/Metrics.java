package dev.kubeskim.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/** One scrape in Prometheus's text format. {@code labels} are names and values in turn. */
public record Metrics(String text) {
  /** The sum over the series that have these labels; 0 if there are none. */
  public double sum(String name, String... labels) {
    return series(name, labels).stream().mapToDouble(Metrics::valueOf).sum();
  }

  /** As {@link #sum}, but there must be such a series. */
  public double value(String name, String... labels) {
    assertThat(series(name, labels))
        .as("%s%s among %s", name, List.of(labels), series(name))
        .isNotEmpty();
    return sum(name, labels);
  }

  /** The lines of the series that have these labels. */
  public List<String> series(String name, String... labels) {
    return text.lines()
        .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
        .filter(line -> hasLabels(line, labels))
        .toList();
  }

  private static boolean hasLabels(String line, String... labels) {
    for (int i = 0; i < labels.length; i += 2) {
      String label = labels[i] + "=\"" + labels[i + 1] + "\"";
      if (!line.contains("{" + label) && !line.contains("," + label)) {
        return false;
      }
    }
    return true;
  }

  private static double valueOf(String line) {
    return Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1).replace("Inf", "Infinity"));
  }
}
