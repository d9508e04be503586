package dev.kubeskim.request;

import static dev.kubeskim.request.QueryParameters.refuse;
import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.Filter;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.selector.Condition;
import dev.kubeskim.selector.LabelSelector;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Query} of the parameters that decide a response's content. */
record QueryParser(RequestInfo info, QueryParameters parameters, boolean manyKinds) {
  private static final List<String> INCLUDE_OBJECT = List.of("", "None", "Metadata", "Object");
  private static final Map<String, OutputFormat> FORMATS =
      Map.of(
          "rows",
          OutputFormat.ROWS,
          "tsv",
          OutputFormat.TSV,
          "prometheus",
          OutputFormat.PROMETHEUS);

  Query parse(@Nullable String accept) {
    boolean isGet = info.verb() == Verb.GET;
    OutputFormat format = format(accept);
    Grouping grouping = grouping(format);
    Gauge gauge = gauge(format, grouping);
    List<SortKey> sortBy = parameters.parsed("sortBy", SortKey::parseList, List.of());
    Query query =
        new Query(
            filter(gauge == null || grouping != null ? null : gauge.value()),
            isGet ? info.path().name() : "",
            parameters.flag("single"),
            grouping,
            grouping == null ? sortBy : grouping.orderOfRows(sortBy),
            parameters.has("offset") ? (Long) parameters.number("offset") : null,
            isGet ? 0 : parameters.number("limit"),
            format,
            grouping == null ? columnsOfObjects(format) : columnsOfGroups(format, grouping),
            gauge,
            includeObject(),
            manyKinds);
    refuse(
        query.offset() != null && !query.limitMeansFirstN(),
        "offset",
        "it needs sortBy, format or groupBy; a plain list has pages by continue");
    return query;
  }

  private Filter filter(@Nullable FieldPath needed) {
    String namespace = info.path().namespace();
    return new Filter(
        namespace.isEmpty() ? null : namespace,
        info.verb() == Verb.GET
            ? LabelSelector.EVERYTHING
            : parameters.parsed("labelSelector", LabelSelector::parse, LabelSelector.EVERYTHING),
        needed == null ? info.fields() : info.fields().and(new Condition.HasValue(needed)));
  }

  private boolean isGrouped() {
    return parameters.asks("count") || parameters.asks("groupBy");
  }

  private OutputFormat format(@Nullable String accept) {
    OutputFormat plain = isGrouped() ? OutputFormat.ROWS : OutputFormat.OBJECTS;
    if (parameters.has("format")) {
      String name = parameters.text("format");
      refuse(!FORMATS.containsKey(name), "format", "expected rows, tsv or prometheus");
      plain = requireNonNull(FORMATS.get(name));
    }
    OutputFormat metadata =
        info.verb() == Verb.LIST && !parameters.flag("single")
            ? OutputFormat.METADATA_LIST
            : OutputFormat.METADATA;
    OutputFormat chosen =
        OutputFormat.negotiate(
            accept, manyKinds ? List.of(plain) : List.of(plain, OutputFormat.TABLE, metadata));
    for (String name : List.of("format", "count", "groupBy", "fields")) {
      refuse(chosen != plain && parameters.asks(name), name, "not with a Table or metadata alone");
    }
    refuse(
        chosen == OutputFormat.TABLE && parameters.has("waitSeconds"),
        "waitSeconds",
        "a Table has no ETag to wait on");
    return chosen;
  }

  private @Nullable Grouping grouping(OutputFormat format) {
    return isGrouped() ? new Grouping(columns("groupBy", format)) : null;
  }

  private @Nullable Gauge gauge(OutputFormat format, @Nullable Grouping grouping) {
    if (format != OutputFormat.PROMETHEUS) {
      for (String name : List.of("metric", "value")) {
        refuse(parameters.has(name), name, "it needs format=prometheus");
      }
      return null;
    }
    refuse(!parameters.has("metric"), "format", "prometheus needs metric, to name the gauge");
    refuse(
        grouping == null && !parameters.has("value"),
        "format",
        "prometheus needs count, groupBy or value");
    parameters.refuseTogether("value", "count", "groupBy");
    return new Gauge(
        parameters.parsed("metric", Gauge::parseName, ""),
        parameters.parsed("value", FieldPath::parse, Grouping.COUNT));
  }

  private List<Column> columnsOfObjects(OutputFormat format) {
    List<Column> columns = columns("fields", format);
    if (!format.isFlat()) {
      columns.forEach(column -> refuse(column.aliased(), "fields", "an alias needs format"));
      return columns;
    }
    if (format == OutputFormat.PROMETHEUS) {
      return named("fields", Gauge.labelsOfObjects(columns, manyKinds));
    }
    refuse(columns.isEmpty(), "format", "it needs fields, count or groupBy");
    return named("fields", columns);
  }

  private List<Column> columnsOfGroups(OutputFormat format, Grouping grouping) {
    parameters.refuseTogether("fields", "count", "groupBy");
    List<Column> columns = named("groupBy", grouping.columnsOfRows());
    return format == OutputFormat.PROMETHEUS ? grouping.keysOfRows() : columns;
  }

  private List<Column> columns(String parameter, OutputFormat format) {
    return parameters.parsed(
        parameter,
        format == OutputFormat.PROMETHEUS ? Gauge::parseLabels : Column::parseList,
        List.of());
  }

  private static List<Column> named(String parameter, List<Column> columns) {
    Set<String> names = new HashSet<>();
    for (Column column : columns) {
      if (!names.add(column.key())) {
        throw StatusException.badParameter(
            parameter,
            "two columns have the same name, "
                + Json.cite(column.key())
                + "; give it another, as alias:path");
      }
    }
    return columns;
  }

  private String includeObject() {
    String value = parameters.text("includeObject");
    refuse(!INCLUDE_OBJECT.contains(value), "includeObject", "expected None, Metadata or Object");
    return value;
  }
}
