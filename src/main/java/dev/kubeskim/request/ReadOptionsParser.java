package dev.kubeskim.request;

import dev.kubeskim.cache.Filter;
import dev.kubeskim.json.Json;
import dev.kubeskim.meta.InterimVersion;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.selector.LabelSelector;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes {@link ReadOptions} of the query parameters, and refuses whatever has no clear meaning. */
record ReadOptionsParser(RequestInfo info, Verb verb, QueryParameters parameters) {
  private static final long MAX_WAIT_SECONDS = 600;
  private static final String MATCH = "resourceVersionMatch";
  private static final String INITIAL = "sendInitialEvents";

  /** The apiserver's own parameters that it, too, ignores on a get. */
  private static final List<String> LIST_OPTIONS =
      List.of("labelSelector", "fieldSelector", "limit", "continue", "watch", MATCH, INITIAL);

  private static final List<String> INCLUDE_OBJECT = List.of("", "None", "Metadata", "Object");

  ReadOptions parse(@Nullable String accept) {
    if (verb == Verb.GET) {
      for (String name : LIST_OPTIONS) {
        if (parameters.has(name)) {
          parameters.warn(name + " is ignored on a get of one object");
        }
      }
    } else {
      checkVersionOptions();
    }
    checkCombinations();
    long waitSeconds = parameters.number("waitSeconds");
    if (waitSeconds > MAX_WAIT_SECONDS) {
      throw StatusException.badParameter("waitSeconds", "over the limit of " + MAX_WAIT_SECONDS);
    }
    long maxStaleness = parameters.number("maxStalenessSeconds");
    if (parameters.has("maxStalenessSeconds") && maxStaleness == 0) {
      throw StatusException.badParameter("maxStalenessSeconds", "no cache is ever that fresh");
    }
    long version = version();
    long timeoutSeconds = parameters.number("timeoutSeconds");
    boolean bookmarks = parameters.flag("allowWatchBookmarks");
    boolean asked = verb == Verb.WATCH && parameters.flag(INITIAL);
    boolean initialEvents = parameters.has(INITIAL) ? asked : version == 0;
    boolean fromInterim =
        !initialEvents && version > 0 && InterimVersion.is(parameters.text("resourceVersion"));
    var watch = new ReadOptions.Watch(initialEvents, asked, fromInterim, bookmarks, timeoutSeconds);
    return new ReadOptions(
        query(accept),
        version,
        verb == Verb.LIST && parameters.text(MATCH).equals("Exact"),
        verb == Verb.LIST ? parameters.text("continue") : "",
        maxStaleness,
        waitSeconds,
        parameters.flag("pretty"),
        verb == Verb.WATCH ? watch : null);
  }

  private Query query(@Nullable String accept) {
    boolean single = parameters.flag("single");
    List<Column> columns = parameters.parsed("fields", Column::parseList, List.of());
    OutputFormat format = format(accept, single);
    switch (format) {
      case ROWS, TSV -> {
        refuse(columns.isEmpty(), "format", "it needs fields");
        refuse(
            columns.stream().map(Column::key).distinct().count() < columns.size(),
            "fields",
            "two columns have the same name");
      }
      case OBJECTS ->
          columns.forEach(column -> refuse(column.aliased(), "fields", "an alias needs format"));
      case TABLE, METADATA, METADATA_LIST -> {
        refuse(!columns.isEmpty(), "fields", "not with a Table or metadata alone");
        refuse(
            format == OutputFormat.TABLE && parameters.has("waitSeconds"),
            "waitSeconds",
            "a Table has no ETag to wait on");
      }
    }
    String includeObject = parameters.text("includeObject");
    refuse(
        !INCLUDE_OBJECT.contains(includeObject),
        "includeObject",
        "expected None, Metadata or Object");
    LabelSelector labels =
        verb == Verb.GET
            ? LabelSelector.EVERYTHING
            : parameters.parsed("labelSelector", LabelSelector::parse, LabelSelector.EVERYTHING);
    String namespace = info.path().namespace();
    return new Query(
        new Filter(namespace.isEmpty() ? null : namespace, labels, info.fields()),
        verb == Verb.GET ? info.path().name() : "",
        single,
        format,
        columns,
        includeObject,
        parameters.parsed("sortBy", SortKey::parseList, List.of()),
        verb == Verb.GET ? 0 : parameters.number("limit"));
  }

  private OutputFormat format(@Nullable String accept, boolean single) {
    OutputFormat plain = OutputFormat.OBJECTS;
    if (parameters.has("format")) {
      String format = parameters.text("format");
      refuse(!format.equals("rows") && !format.equals("tsv"), "format", "expected rows or tsv");
      plain = format.equals("rows") ? OutputFormat.ROWS : OutputFormat.TSV;
    }
    OutputFormat metadata =
        verb == Verb.LIST && !single ? OutputFormat.METADATA_LIST : OutputFormat.METADATA;
    OutputFormat chosen =
        OutputFormat.negotiate(accept, List.of(plain, OutputFormat.TABLE, metadata));
    refuse(parameters.has("format") && chosen != plain, "format", "not with a Table or metadata");
    return chosen;
  }

  private void checkCombinations() {
    boolean single = parameters.flag("single");
    refuse(single && verb != Verb.LIST, "single", "only on a list");
    refuse(parameters.has("sortBy") && verb != Verb.LIST, "sortBy", "only on a list");
    for (String name : List.of("format", "waitSeconds")) {
      refuse(verb == Verb.WATCH && parameters.has(name), name, "not with watch");
    }
    boolean continued = verb != Verb.GET && !parameters.text("continue").isEmpty();
    refuse(continued && verb == Verb.WATCH, "continue", "not with watch");
    for (String name : List.of("sortBy", "format", "waitSeconds")) {
      refuse(continued && parameters.has(name), "continue", "not with " + name);
    }
    refuse(
        single && (continued || parameters.has("sortBy") || parameters.number("limit") > 0),
        "single",
        "not with sortBy, limit or continue");
    refuse(
        parameters.has("waitSeconds") && parameters.text(MATCH).equals("Exact"),
        "waitSeconds",
        "an Exact version cannot change");
  }

  /** The apiserver's own rules, with its own answers. */
  private void checkVersionOptions() {
    String match = parameters.text(MATCH);
    String version = parameters.text("resourceVersion");
    boolean continued = !parameters.text("continue").isEmpty();
    List<String> supported =
        verb == Verb.WATCH ? List.of("NotOlderThan") : List.of("Exact", "NotOlderThan");
    if (!match.isEmpty() && !supported.contains(match)) {
      throw StatusException.invalidOptions(
          MATCH,
          "FieldValueNotSupported",
          "Unsupported value: " + Json.cite(match) + ": supported values: " + supported);
    }
    forbid(!match.isEmpty() && continued, MATCH, "not with continue");
    if (verb == Verb.WATCH) {
      forbid(
          parameters.has(INITIAL) == match.isEmpty(),
          MATCH,
          "on a watch, sendInitialEvents and resourceVersionMatch=NotOlderThan go together");
      return;
    }
    forbid(!match.isEmpty() && version.isEmpty(), MATCH, "it needs a resourceVersion");
    forbid(match.equals("Exact") && version.equals("0"), MATCH, "Exact is not for version 0");
    forbid(parameters.has(INITIAL), INITIAL, "sendInitialEvents is forbidden for list");
    refuse(
        continued && version() > 0,
        "resourceVersion",
        "specifying resource version is not allowed when using continue");
  }

  /** Of all numbers, this alone may be empty: clients send that for "none". */
  private long version() {
    return parameters.text("resourceVersion").isEmpty() ? 0 : parameters.number("resourceVersion");
  }

  private static void refuse(boolean wrong, String parameter, String problem) {
    if (wrong) {
      throw StatusException.badParameter(parameter, problem);
    }
  }

  private static void forbid(boolean wrong, String parameter, String problem) {
    if (wrong) {
      throw StatusException.invalidOptions(
          parameter, "FieldValueForbidden", "Forbidden: " + problem);
    }
  }
}
