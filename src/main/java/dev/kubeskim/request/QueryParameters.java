package dev.kubeskim.request;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.meta.StatusException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A request's decoded parameters. Of a repeated one the first counts, as on the apiserver. */
public final class QueryParameters {
  public static final Set<String> KNOWN =
      Set.of(
          """
          allowWatchBookmarks allowedOnly continue count fieldSelector fields format groupBy
          includeObject labelSelector limit maxStalenessSeconds metric namespace offset pretty
          resourceVersion resourceVersionMatch resources sendInitialEvents single sortBy timeout
          timeoutSeconds value waitSeconds watch"""
              .split("\\s", -1));

  /** Those of them that the apiserver would ignore. */
  private static final List<String> OWN =
      List.of(
          """
          allowedOnly count fields format groupBy maxStalenessSeconds metric offset single sortBy
          value waitSeconds"""
              .split("\\s", -1));

  /** They mean nothing to a cache, but tell how to forward a request. */
  private static final Set<String> FORWARDED = Set.of("dryRun", "follow");

  private static final int MAX_WARNINGS = 5;

  private final Map<String, String> values = new HashMap<>();
  private final List<String> warnings = new ArrayList<>(0);

  QueryParameters(@Nullable String query) {
    for (String pair : query == null ? new String[0] : query.split("&", -1)) {
      if (pair.isEmpty()) {
        continue;
      }
      int equals = pair.indexOf('=');
      String name = decode("query parameter", equals < 0 ? pair : pair.substring(0, equals));
      if (!KNOWN.contains(name)) {
        warn("unknown query parameter " + Json.cite(name));
        if (!FORWARDED.contains(name)) {
          continue;
        }
      }
      String value = equals < 0 ? "" : decode(name, pair.substring(equals + 1));
      String first = values.putIfAbsent(name, value);
      if (first != null && !first.equals(value)) {
        warn(name + " is given more than once, and only the first counts");
      }
    }
  }

  /** Decodes a part of a URL, which arrives with one character for each byte. */
  static String decode(String what, String encoded) {
    try {
      return new String(URLDecoder.decode(encoded, ISO_8859_1).getBytes(ISO_8859_1), UTF_8);
    } catch (IllegalArgumentException e) {
      throw StatusException.badParameter(what, "bad percent-encoding in " + Json.cite(encoded));
    }
  }

  void warn(String warning) {
    if (warnings.size() < MAX_WARNINGS) {
      warnings.add(warning);
    }
  }

  List<String> warnings() {
    return List.copyOf(warnings);
  }

  boolean has(String name) {
    return values.containsKey(name);
  }

  /** The value, or the empty string if there is none. */
  String text(String name) {
    return values.getOrDefault(name, "");
  }

  /**
   * Whether the parameter asks for something, as {@code count=false} and {@code limit=0} do not.
   */
  boolean asks(String name) {
    return switch (name) {
      case "allowedOnly", "count", "single" -> flag(name);
      case "continue" -> !text(name).isEmpty();
      case "limit" -> number(name) > 0;
      default -> has(name);
    };
  }

  /** Refuses the request if it has the one parameter together with any of the others. */
  void refuseTogether(String name, String... others) {
    if (asks(name)) {
      for (String other : others) {
        refuse(asks(other), name, "not with " + other);
      }
    }
  }

  static void refuse(boolean wrong, String parameter, String problem) {
    if (wrong) {
      throw StatusException.badParameter(parameter, problem);
    }
  }

  /** A parameter with no value is true, as on the apiserver. */
  boolean flag(String name) {
    String value = values.getOrDefault(name, "false");
    return switch (value.toLowerCase(Locale.ROOT)) {
      case "true", "1", "" -> true;
      case "false", "0" -> false;
      default ->
          throw StatusException.badParameter(
              name, "expected true or false, not " + Json.cite(value));
    };
  }

  /** As the apiserver reads a flag: whatever is not false is true. */
  boolean isOn(String name) {
    String value = values.getOrDefault(name, "false");
    return !value.equals("0") && !value.equalsIgnoreCase("false");
  }

  /** The name of a parameter that only kube-skim knows, if there is one. */
  @Nullable String ownParameter() {
    for (String name : OWN) {
      if (has(name)) {
        return name;
      }
    }
    return null;
  }

  /** A whole number from zero up, or zero if there is none. */
  long number(String name) {
    String value = text(name);
    try {
      long number = has(name) ? Long.parseLong(value) : 0;
      if (number >= 0) {
        return number;
      }
    } catch (NumberFormatException expected) {
      // Refused below, like a negative one.
    }
    throw StatusException.badParameter(
        name, "expected a whole number from 0 up, not " + Json.cite(value));
  }

  /** The parsed value, or {@code absent} if there is no such parameter. */
  <T> T parsed(String name, Function<String, T> parser, T absent) {
    String value = values.get(name);
    try {
      return value == null ? absent : parser.apply(value);
    } catch (SyntaxException e) {
      throw StatusException.badParameter(name, e.getMessage());
    }
  }
}
