package dev.kubeskim.cli;

import static dev.kubeskim.meta.Phrases.size;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.joining;

import dev.kubeskim.config.Settings;
import dev.kubeskim.config.SettingsWarnings;
import dev.kubeskim.json.Json;
import dev.kubeskim.memory.MemoryBudget;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * What {@code check --cluster} prints. After an error it gives no memory limit, which would be that
 * of other data than was meant.
 */
record SurveyReport(Settings settings, List<Measurement> measured, Findings findings) {
  private static final int FIELDS_IN_A_ROW = 3;

  enum Format {
    TEXT,
    JSON,
    LIMIT
  }

  String as(Format format) {
    return switch (format) {
      case TEXT -> table() + verdict();
      case JSON -> new String(Json.encode(json()), UTF_8) + "\n";
      case LIMIT -> passed() ? limit() + "\n" : "";
    };
  }

  private boolean passed() {
    return findings.errors().isEmpty();
  }

  private long heapMib() {
    long stores = sum(each -> each.spec().storeCount()) * MemoryBudget.STORE;
    long mibOfStores =
        ((long) MemoryBudget.heapWithPool((double) stores) - MemoryBudget.BASE) >> 20;
    return Math.max(
        MemoryBudget.heapMibFor(sum(Measurement::heapBytes) + stores),
        SettingsWarnings.heapNeeded(settings).orElse(0L) + mibOfStores);
  }

  private String limit() {
    return MemoryBudget.limitMibFor(heapMib()) + "Mi";
  }

  private long sum(ToLongFunction<Measurement> figure) {
    return measured.stream().mapToLong(figure).sum();
  }

  private List<Measurement> largestFirst() {
    return measured.stream().sorted(comparingLong(Measurement::heapBytes).reversed()).toList();
  }

  private String table() {
    if (measured.isEmpty()) {
      return "";
    }
    int longest = measured.stream().mapToInt(each -> nameOf(each).length()).max().orElseThrow();
    int width = Math.max(longest, "RESOURCE".length());
    StringBuilder table =
        new StringBuilder(row(width, "RESOURCE", "OBJECTS", "HELD", "HEAP", "HEAVIEST FIELDS"));
    for (Measurement each : largestFirst()) {
      String held = size(each.heldBytes());
      String heap = size(each.heapBytes());
      table.append(row(width, nameOf(each), each.objects(), held, heap, heaviestFields(each)));
    }
    if (measured.size() > 1) {
      String held = size(sum(Measurement::heldBytes));
      String heap = size(sum(Measurement::heapBytes));
      table.append(row(width, "total", sum(Measurement::objects), held, heap, ""));
    }
    return table + "\n";
  }

  private static String nameOf(Measurement measurement) {
    return measurement.spec().name();
  }

  private static String row(
      int width, String name, Object objects, String held, String heap, String fields) {
    String figures = "  %8s  %10s  %10s  %s".formatted(objects, held, heap, fields);
    return Findings.printable(name + " ".repeat(width - name.length()) + figures).stripTrailing()
        + "\n";
  }

  private static String heaviestFields(Measurement of) {
    return of.fields().fields().stream()
        .limit(FIELDS_IN_A_ROW)
        .map(field -> field.path() + " " + Math.round(100.0 * field.bytes() / of.heldBytes()) + "%")
        .collect(joining(", "));
  }

  private String verdict() {
    int errors = findings.errors().size();
    return passed()
        ? "Set the memory limit to %s. Outside a container, set JAVA_OPTS=-Xmx%sm.\n"
            .formatted(limit(), heapMib())
        : "The check found %s error%s, so it gives no memory limit.\n"
            .formatted(errors, errors == 1 ? "" : "s");
  }

  private Map<String, Object> json() {
    return Json.object(
        "memoryLimit", passed() ? limit() : null,
        "heapMiB", passed() ? heapMib() : null,
        "errors", findings.errors(),
        "warnings", findings.warnings(),
        "resources", largestFirst().stream().map(SurveyReport::json).toList());
  }

  private static Map<String, Object> json(Measurement of) {
    return Json.object(
        "name", nameOf(of),
        "resource", of.type().qualifiedName(),
        "apiVersion", of.type().apiVersion(),
        "objects", of.objects(),
        "heldBytes", of.heldBytes(),
        "heapBytes", of.heapBytes(),
        "fields",
            of.fields().fields().stream()
                .map(field -> Json.object("path", field.path(), "bytes", field.bytes()))
                .toList());
  }
}
