package dev.kubeskim.request;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.meta.ObjectMeta;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The metric that {@code format=prometheus} makes. The query's columns are its labels.
 *
 * @param value where each object, or each group's row, has its value
 */
public record Gauge(String name, FieldPath value) {
  private static final Pattern METRIC_NAME = Pattern.compile("[a-zA-Z_:][a-zA-Z0-9_:]{0,254}");
  private static final Pattern LABEL_NAME = Pattern.compile("(?!__)[a-zA-Z_][a-zA-Z0-9_]{0,254}");
  private static final Pattern WORD_BEGINS = Pattern.compile("(?<=[a-z0-9])(?=[A-Z])");

  private static final List<Column> OF_OBJECT =
      List.of(
          new Column("namespace", ObjectMeta.NAMESPACE, true),
          new Column("name", ObjectMeta.NAME, true));
  private static final List<Column> OF_TYPE =
      List.of(
          new Column("api_version", FieldPath.of("apiVersion"), true),
          new Column("kind", FieldPath.of("kind"), true));

  static String parseName(String text) {
    if (!METRIC_NAME.matcher(text).matches()) {
      throw new SyntaxException(
          "expected up to 255 letters, digits, _ and :, with no digit first, not "
              + Json.cite(text));
    }
    return text;
  }

  /** The labels that tell one object's series from another's, followed by those asked for. */
  static List<Column> labelsOfObjects(List<Column> asked, boolean manyKinds) {
    return Stream.of(manyKinds ? OF_TYPE : List.<Column>of(), OF_OBJECT, asked)
        .flatMap(List::stream)
        .distinct()
        .toList();
  }

  /**
   * Parses columns as labels. Without an alias, {@code spec.issuerRef} is {@code spec_issuer_ref}.
   */
  static List<Column> parseLabels(String text) {
    return Column.parseList(text).stream().map(Gauge::asLabel).toList();
  }

  private static Column asLabel(Column column) {
    String name = column.key();
    if (!column.aliased()) {
      name = WORD_BEGINS.matcher(name).replaceAll("_").toLowerCase(Locale.ROOT);
      name = name.replaceAll("[^a-z0-9]+", " ").strip().replace(' ', '_');
    }
    if (!LABEL_NAME.matcher(name).matches()) {
      throw new SyntaxException(
          Json.cite(name) + " cannot name a label; give an alias of letters, digits and _");
    }
    return new Column(name, column.path(), true);
  }
}
