package dev.kubeskim.it;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A random query, with a plain implementation of what docs/queries.md says that it gives. It works
 * on Jackson's trees of the apiserver's lists, and shares no code with kube-skim.
 */
final class ReferenceQuery {
  /** What the generated objects have, with the amount of each quantity. */
  static final Map<String, Long> QUANTITIES =
      new TreeMap<>(
          Map.of(
              "512Mi",
              512L << 20,
              "1Gi",
              1L << 30,
              "1024Mi",
              1L << 30,
              "2G",
              2_000_000_000L,
              "2",
              2L));

  static final List<String> PHASES =
      List.of("Healthy", "Degraded", "Paused", "paused", "", "a\"b\\c\nd\te", "x,(y)=z");

  private static final String READY = "status.conditions[type=Ready].status";
  private static final List<String> PATHS =
      List.of(
          "kind",
          "metadata.namespace",
          "metadata.name",
          "metadata.labels.team",
          "spec.replicas",
          "spec.memory",
          "spec.tags",
          "status.phase",
          "status.notAfter",
          "status.rare",
          READY);

  /** An answer. Its rows are JSON nodes, or lines. */
  record Answer(List<Object> rows, String total, String remaining, List<String> absentPaths) {}

  private record Row(Function<String, JsonNode> cell, JsonNode object) {}

  private final Dice dice;
  private final Instant now;
  private final boolean manyKinds;
  private final Map<String, String> parameters = new LinkedHashMap<>();
  private final List<Predicate<JsonNode>> terms = new ArrayList<>();
  private final List<String> paths = new ArrayList<>();
  private final String format;
  private final List<String> groupBy;
  private final List<String> fields;
  private final List<String> sortBy = new ArrayList<>();
  private final String value;

  ReferenceQuery(Dice dice, Instant now, boolean manyKinds) {
    this.dice = dice;
    this.now = now;
    this.manyKinds = manyKinds;
    select();
    boolean grouped = dice.oneIn(2);
    format = dice.any(List.of("", "rows", "tsv", "prometheus"));
    groupBy = !grouped ? null : dice.oneIn(4) ? List.of() : somePaths();
    fields = grouped || format.isEmpty() ? List.of() : somePaths();
    value =
        grouped || !format.equals("prometheus")
            ? null
            : dice.any(List.of("spec.replicas", "spec.memory", "status.notAfter", READY));
    put("format", format);
    put("metric", format.equals("prometheus") ? "m" : "");
    put("value", value == null ? "" : value);
    put("count", grouped && groupBy.isEmpty() ? "true" : "");
    put(grouped ? "groupBy" : "fields", aliased(grouped ? groupBy : fields));
    paths.addAll(grouped ? groupBy : fields);
    Stream.ofNullable(value).forEach(paths::add);
    order();
    if (isCutByOffset()) {
      put("offset", dice.oneIn(2) ? "" + dice.below(8) : "");
      put("limit", dice.oneIn(2) ? "" + (1 + dice.below(8)) : "");
    }
    put("pretty", dice.oneIn(5) ? "true" : "");
  }

  private void select() {
    if (dice.oneIn(4)) {
      put("labelSelector", "team!=red");
      terms.add(object -> !object.at("/metadata/labels/team").asText().equals("red"));
    }
    put("fieldSelector", dice.oneIn(5) ? "" : dice.several(2, ",", this::term));
  }

  private void order() {
    if (dice.oneIn(2)) {
      List<String> keys =
          groupBy == null
              ? somePaths()
              : List.of(dice.any(Stream.concat(groupBy.stream(), Stream.of("count")).toList()));
      paths.addAll(groupBy == null ? keys : List.of());
      keys.forEach(key -> sortBy.add(dice.any(List.of("", "-")) + key));
      put("sortBy", String.join(",", sortBy));
    }
  }

  private boolean isCutByOffset() {
    return manyKinds || groupBy != null || !format.isEmpty() || !sortBy.isEmpty();
  }

  private void put(String name, String text) {
    if (!text.isEmpty()) {
      parameters.put(name, text);
    }
  }

  private List<String> somePaths() {
    return Stream.generate(() -> dice.any(PATHS)).limit(1 + dice.below(3)).distinct().toList();
  }

  private static String aliased(List<String> paths) {
    return paths.stream().map(path -> alias(path) + ":" + path).collect(Collectors.joining(","));
  }

  private static String alias(String path) {
    return "c" + PATHS.indexOf(path);
  }

  private String term() {
    String sign = dice.any(List.of("<", "<=", ">", ">="));
    IntPredicate holds =
        order -> order == 0 ? sign.endsWith("=") : order < 0 == sign.startsWith("<");
    boolean negated = dice.oneIn(2);
    int number = dice.below(7) - 3;
    switch (dice.below(8)) {
      case 0 -> {
        List<String> choices = List.of(dice.any(PHASES), dice.any(PHASES));
        String list =
            choices.stream()
                .map(each -> each.replaceAll("[\\\\,=)]", "\\\\$0"))
                .collect(Collectors.joining(", "));
        return term(
            "status.phase",
            (negated ? " notin (" : " in (") + list + ")",
            negated,
            each -> choices.contains(text(each)));
      }
      case 1 -> {
        return term(
            "spec.tags",
            negated ? " notin (a,b)" : " in (a,b)",
            negated,
            each -> text(each).matches("[ab]"));
      }
      case 2 -> {
        String part = dice.any(List.of("PAUSE", "e", "ed", "", "(y"));
        return term(
            "status.phase",
            "~" + part,
            false,
            each -> text(each).toLowerCase(Locale.ROOT).contains(part.toLowerCase(Locale.ROOT)));
      }
      case 3 -> {
        return term(
            "spec.replicas",
            sign + (number + 2),
            false,
            each -> each.isNumber() && holds.test(each.asInt() - number - 2));
      }
      case 4 -> {
        String bound = dice.any(List.of("512Mi", "1Gi", "2G"));
        return term(
            "spec.memory",
            sign + bound,
            false,
            each ->
                amount(each) != null && holds.test(amount(each).compareTo(QUANTITIES.get(bound))));
      }
      case 5 -> {
        String span =
            number == 0
                ? ""
                : (number < 0 ? "-" : dice.any(List.of("+", " "))) + Math.abs(number) + "d";
        Instant bound = now.plus(number, ChronoUnit.DAYS);
        return term(
            "status.notAfter",
            sign + "now" + span,
            false,
            each -> time(each) != null && holds.test(time(each).compareTo(bound)));
      }
      case 6 -> {
        return term(
            READY, negated ? "!=True" : "=True", negated, each -> text(each).equals("True"));
      }
      default -> {
        return term("status.rare", negated ? "!=" : "=", negated, each -> text(each).isEmpty());
      }
    }
  }

  private String term(String path, String rest, boolean negated, Predicate<JsonNode> test) {
    paths.add(path);
    terms.add(object -> negated != values(cell(object, path)).stream().anyMatch(test));
    return path + rest;
  }

  /** Names and values in turn. */
  List<String> parameters() {
    return parameters.entrySet().stream()
        .flatMap(each -> Stream.of(each.getKey(), each.getValue()))
        .toList();
  }

  /** What it gives, where these are the objects in its reach, in the order of a list. */
  Answer expected(List<JsonNode> reach) {
    List<JsonNode> matches =
        reach.stream()
            .filter(object -> terms.stream().allMatch(term -> term.test(object)))
            .filter(object -> value == null || !cell(object, value).isNull())
            .toList();
    List<Row> rows =
        groupBy != null
            ? groups(matches)
            : matches.stream().map(object -> new Row(path -> cell(object, path), object)).toList();
    Comparator<Row> order = Comparator.comparing(unused -> 0);
    for (String key :
        Stream.concat(sortBy.stream(), groupBy == null ? Stream.of() : groupBy.stream()).toList()) {
      order = order.thenComparing(byKey(key));
    }
    int offset = Integer.parseInt(parameters.getOrDefault("offset", "0"));
    int limit = Integer.parseInt(parameters.getOrDefault("limit", "1000"));
    return new Answer(
        rows.stream().sorted(order).skip(offset).limit(limit).map(this::encode).toList(),
        !isCutByOffset()
            ? null
            : "" + (parameters.containsKey("count") ? matches.size() : rows.size()),
        parameters.containsKey("limit") ? "" + Math.max(0, rows.size() - offset - limit) : null,
        paths.stream()
            .distinct()
            .filter(path -> !reach.isEmpty() && !path.equals("metadata.namespace"))
            .filter(path -> reach.stream().allMatch(object -> cell(object, path).isNull()))
            .sorted()
            .toList());
  }

  private List<Row> groups(List<JsonNode> matches) {
    // Values that sort as equal, such as 1Gi and 1024Mi, are in the order of their JSON.
    Map<List<JsonNode>, Integer> counts =
        new TreeMap<>(
            Comparator.comparing(
                key -> key.stream().map(each -> each + ",").collect(Collectors.joining())));
    if (groupBy.isEmpty()) {
      counts.put(List.of(), 0);
    }
    for (JsonNode object : matches) {
      counts.merge(
          groupBy.stream().map(path -> groupValue(cell(object, path))).toList(), 1, Integer::sum);
    }
    return counts.entrySet().stream()
        .map(
            group ->
                new Row(
                    path ->
                        path.equals("count")
                            ? IntNode.valueOf(group.getValue())
                            : group.getKey().get(groupBy.indexOf(path)),
                    null))
        .toList();
  }

  private JsonNode groupValue(JsonNode cell) {
    return !isText()
        ? cell
        : text(cell).isEmpty() ? NullNode.instance : TextNode.valueOf(text(cell));
  }

  private boolean isText() {
    return format.equals("tsv") || format.equals("prometheus");
  }

  private static Comparator<Row> byKey(String key) {
    Comparator<JsonNode> ascending =
        Comparator.comparing(
                ReferenceQuery::amount, Comparator.nullsLast(Comparator.naturalOrder()))
            .thenComparing(ReferenceQuery::time, Comparator.nullsLast(Comparator.naturalOrder()))
            .thenComparing(each -> amount(each) != null || time(each) != null ? "" : text(each));
    boolean descending = key.startsWith("-");
    return Comparator.comparing(
        row ->
            values(row.cell().apply(key.substring(descending ? 1 : 0))).stream()
                .filter(each -> !each.isNull())
                .findFirst()
                .orElse(null),
        Comparator.nullsLast(descending ? ascending.reversed() : ascending));
  }

  private Object encode(Row row) {
    List<String> columns = groupBy == null ? fields : groupBy;
    if (format.equals("prometheus")) {
      return series(row, columns);
    }
    if (format.isEmpty() && groupBy == null) {
      return row.object().at("/metadata/uid");
    }
    ObjectNode cells = Json.MAPPER.createObjectNode();
    columns.forEach(path -> cells.set(alias(path), row.cell().apply(path)));
    if (groupBy != null) {
      cells.set("count", row.cell().apply("count"));
    }
    return !format.equals("tsv")
        ? Json.parse(cells.toString())
        : cells.properties().stream()
            .map(each -> escaped(each.getValue()).replace("\t", "\\t"))
            .collect(Collectors.joining("\t"));
  }

  private String series(Row row, List<String> columns) {
    Map<String, String> labels = new LinkedHashMap<>();
    if (value != null && manyKinds) {
      labels.put("api_version", "apiVersion");
      labels.put("kind", "kind");
    }
    if (value != null) {
      labels.put("namespace", "metadata.namespace");
      labels.put("name", "metadata.name");
    }
    columns.forEach(path -> labels.put(alias(path), path));
    String pairs =
        labels.entrySet().stream()
            .map(
                each ->
                    each.getKey()
                        + "=\""
                        + escaped(row.cell().apply(each.getValue())).replace("\"", "\\\"")
                        + "\"")
            .collect(Collectors.joining(","));
    JsonNode number = row.cell().apply(value == null ? "count" : value);
    long sample =
        amount(number) != null
            ? amount(number)
            : time(number) != null
                ? time(number).getEpochSecond()
                : text(number).equals("True") ? 1 : 0;
    return "m" + (pairs.isEmpty() ? "" : "{" + pairs + "}") + " " + sample;
  }

  /** The reply, in the terms of {@link #expected}. */
  Answer actual(Reply reply) {
    Stream<?> rows;
    if (isText()) {
      rows = reply.ok().text().lines().filter(line -> !line.startsWith("# "));
    } else if (format.isEmpty() && groupBy == null) {
      rows = reply.items().stream().map(object -> object.at("/metadata/uid"));
    } else {
      rows = Json.elements(reply.ok().json()).stream();
    }
    return new Answer(
        rows.map(Object.class::cast).toList(),
        reply.header("Skim-Total"),
        reply.header("Skim-Remaining"),
        reply.headers("Warning").stream()
            .map(each -> each.replaceAll(".*no object has (.*): is it misspelt.*", "$1"))
            .sorted()
            .toList());
  }

  private static JsonNode cell(JsonNode object, String path) {
    JsonNode found = object.at("/" + path.replace('.', '/'));
    if (path.equals(READY)) {
      found =
          values(object.at("/status/conditions")).stream()
              .filter(condition -> condition.path("type").asText().equals("Ready"))
              .findFirst()
              .orElse(NullNode.instance)
              .path("status");
    }
    return found.isMissingNode() ? NullNode.instance : found;
  }

  private static List<JsonNode> values(JsonNode cell) {
    return cell.isArray() ? Json.elements(cell) : List.of(cell);
  }

  private static String text(JsonNode value) {
    return value.isNull() ? "" : value.isTextual() ? value.asText() : value.toString();
  }

  private static String escaped(JsonNode value) {
    return text(value).replace("\\", "\\\\").replace("\n", "\\n");
  }

  private static Long amount(JsonNode value) {
    return text(value).matches("\\d+") ? Long.valueOf(text(value)) : QUANTITIES.get(text(value));
  }

  private static Instant time(JsonNode value) {
    return text(value).matches("\\d{4}-.*T.*")
        ? OffsetDateTime.parse(text(value)).toInstant()
        : null;
  }
}
