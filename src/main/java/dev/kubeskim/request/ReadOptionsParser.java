package dev.kubeskim.request;

import static dev.kubeskim.request.QueryParameters.refuse;

import dev.kubeskim.json.Json;
import dev.kubeskim.meta.InterimVersion;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes {@link ReadOptions} of the query parameters, and refuses whatever has no clear meaning. */
record ReadOptionsParser(RequestInfo info, QueryParameters parameters, boolean manyKinds) {
  private static final long MAX_WAIT_SECONDS = 600;
  private static final String MATCH = "resourceVersionMatch";
  private static final String INITIAL = "sendInitialEvents";

  /** The apiserver's own parameters that it, too, ignores on a get. */
  private static final List<String> LIST_OPTIONS =
      List.of("labelSelector", "fieldSelector", "limit", "continue", "watch", MATCH, INITIAL);

  private static final List<String> LIST_ONLY =
      List.of("single", "sortBy", "offset", "count", "groupBy", "metric", "value", "allowedOnly");

  ReadOptions parse(@Nullable String accept) {
    ResourceSet resources = resources();
    if (info.verb() == Verb.GET) {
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
    boolean asked = info.verb() == Verb.WATCH && parameters.flag(INITIAL);
    boolean initialEvents = parameters.has(INITIAL) ? asked : version == 0;
    boolean fromInterim =
        !initialEvents && version > 0 && InterimVersion.is(parameters.text("resourceVersion"));
    var watch = new ReadOptions.Watch(initialEvents, asked, fromInterim, bookmarks, timeoutSeconds);
    return new ReadOptions(
        new QueryParser(info, parameters, manyKinds).parse(accept),
        resources,
        parameters.flag("allowedOnly"),
        version,
        info.verb() == Verb.LIST && parameters.text(MATCH).equals("Exact"),
        info.verb() == Verb.LIST ? parameters.text("continue") : "",
        maxStaleness,
        waitSeconds,
        parameters.flag("pretty"),
        info.verb() == Verb.WATCH ? watch : null);
  }

  private void checkCombinations() {
    for (String name : LIST_ONLY) {
      refuse(info.verb() != Verb.LIST && parameters.asks(name), name, "only on a list");
    }
    for (String name : List.of("format", "waitSeconds", "continue")) {
      refuse(info.verb() == Verb.WATCH && parameters.asks(name), name, "not with watch");
    }
    refuse(
        info.verb() == Verb.WATCH && info.fields().dependsOnTime(),
        "fieldSelector",
        "a watch cannot have now, since no write marks the passing of time; use waitSeconds");
    if (info.verb() == Verb.LIST) {
      parameters.refuseTogether("continue", "sortBy", "format", "waitSeconds", "count", "groupBy");
    }
    parameters.refuseTogether(
        "single", "sortBy", "limit", "offset", "continue", "count", "groupBy");
    refuse(
        parameters.has("waitSeconds") && parameters.text(MATCH).equals("Exact"),
        "waitSeconds",
        "an Exact version cannot change");
  }

  private @Nullable ResourceSet resources() {
    if (!manyKinds) {
      for (String name : List.of("resources", "namespace")) {
        if (parameters.has(name)) {
          parameters.warn(name + " is ignored: only /skim/v1/objects takes it");
        }
      }
      return null;
    }
    refuse(info.verb() == Verb.WATCH, "watch", "resources have no common order; use waitSeconds");
    refuse(parameters.asks("continue"), "continue", "not with resources; use offset");
    refuse(version() > 0, "resourceVersion", "several resources have no common version");
    refuse(!parameters.has("resources"), "resources", "name some, as PLURAL.GROUP or *.GROUP");
    return parameters.parsed(
        "resources", ResourceSet::parse, new ResourceSet(List.of(), List.of()));
  }

  /** The apiserver's own rules, with its own answers. */
  private void checkVersionOptions() {
    String match = parameters.text(MATCH);
    String version = parameters.text("resourceVersion");
    boolean continued = !parameters.text("continue").isEmpty();
    List<String> supported =
        info.verb() == Verb.WATCH ? List.of("NotOlderThan") : List.of("Exact", "NotOlderThan");
    if (!match.isEmpty() && !supported.contains(match)) {
      throw StatusException.invalidOptions(
          MATCH,
          "FieldValueNotSupported",
          "Unsupported value: " + Json.cite(match) + ": supported values: " + supported);
    }
    forbid(!match.isEmpty() && continued, MATCH, "not with continue");
    if (info.verb() == Verb.WATCH) {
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

  private static void forbid(boolean wrong, String parameter, String problem) {
    if (wrong) {
      throw StatusException.invalidOptions(
          parameter, "FieldValueForbidden", "Forbidden: " + problem);
    }
  }
}
