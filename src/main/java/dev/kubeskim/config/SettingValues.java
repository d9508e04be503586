package dev.kubeskim.config;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.FieldSelector;
import io.quarkus.runtime.configuration.DurationConverter;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The forms that settings' values take. A parser's {@link SyntaxException} has the mend. */
final class SettingValues {
  private static final Pattern SIZE = Pattern.compile("(?i)(\\d{1,12})\\s*(?:([KMG])i?)?B?");
  private static final Pattern TIME = Pattern.compile("(?i)(\\d{1,9})\\s*(ms|s|m|h)?");

  private SettingValues() {}

  /** Parses a setting if it is set, and blames its key for a mistake. */
  static <T> Optional<T> parse(String key, Optional<String> text, Function<String, T> parser) {
    try {
      return text.map(parser);
    } catch (IllegalArgumentException e) {
      throw new SettingsException(key, e.getMessage());
    }
  }

  static List<FieldPath> plainPaths(String text) {
    List<FieldPath> paths = FieldPath.parseList(text);
    for (FieldPath path : paths) {
      if (!path.pickedBy().isEmpty()) {
        throw new SyntaxException(
            path + " picks elements, which only queries and indexes can; name the whole array");
      }
    }
    return paths;
  }

  /** The selector without the spaces that the apiserver would take for part of a value. */
  static String fields(String spaced) {
    String text = spaced.replaceAll("\\s*(?<!\\\\)(,|!=|==|=)\\s*", "$1");
    if (!FieldSelector.parse(text).isOfEqualities()) {
      throw new SyntaxException("the apiserver has no < or > in field selectors; use =, == or !=");
    }
    return text;
  }

  static List<String> namespaces(String text) {
    List<String> namespaces = SettingsSource.split(text);
    if (namespaces.isEmpty() || !namespaces.stream().allMatch(ObjectMeta::isNamespace)) {
      String hint = text.contains("*") ? " (for more, use namespace-selector)" : "";
      throw expected("namespace names with commas between them" + hint, text);
    }
    return namespaces;
  }

  /** {@code NAMESPACE/NAME}, where the name could be that of a namespace too. */
  static ObjectKey key(String text) {
    String[] parts = text.split("/", -1);
    if (parts.length != 2 || !Stream.of(parts).allMatch(ObjectMeta::isNamespace)) {
      throw expected(
          "NAMESPACE/NAME, each of up to 63 lower-case letters, digits and dashes", text);
    }
    return new ObjectKey(parts[0], parts[1]);
  }

  static boolean flag(String text) {
    if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
      throw expected("true or false", text);
    }
    return Boolean.parseBoolean(text);
  }

  static Forwarding forwarding(String text) {
    return Stream.of(Forwarding.values())
        .filter(each -> each.name().equalsIgnoreCase(text.strip()))
        .findFirst()
        .orElseThrow(() -> expected("none, reads or all", text));
  }

  static int count(String text) {
    if (!text.matches("[1-9]\\d{0,8}")) {
      throw expected("a whole number from 1 up", text);
    }
    return Integer.parseInt(text);
  }

  static int port(String text) {
    if (!text.matches("\\d{1,5}") || Integer.parseInt(text) > 65_535) {
      throw expected("a port number", text);
    }
    return Integer.parseInt(text);
  }

  static long size(String text) {
    Matcher size = SIZE.matcher(text);
    if (size.matches()) {
      String unit = requireNonNullElse(size.group(2), " ").toUpperCase(Locale.ROOT);
      long bytes = (long) Math.scalb(Double.parseDouble(size.group(1)), 10 * " KMG".indexOf(unit));
      if (bytes > 0) {
        return bytes;
      }
    }
    throw expected("a size such as 1048576, 512K, 64M or 1G", text);
  }

  static Duration time(String text) {
    Matcher time = TIME.matcher(text);
    if (!time.matches()) {
      throw expected("a time such as 500ms, 30s, 5m or 1h", text);
    }
    long amount = Long.parseLong(time.group(1));
    return switch (requireNonNullElse(time.group(2), "s").toLowerCase(Locale.ROOT)) {
      case "ms" -> Duration.ofMillis(amount);
      case "m" -> Duration.ofMinutes(amount);
      case "h" -> Duration.ofHours(amount);
      default -> Duration.ofSeconds(amount);
    };
  }

  /** Quarkus's own form of a time, which also takes days and ISO 8601. */
  static Duration quarkusTime(String text) {
    try {
      return DurationConverter.parseDuration(text);
    } catch (IllegalArgumentException e) {
      throw expected("a time such as 5s", text);
    }
  }

  static boolean isLoopback(String host) {
    try {
      return Stream.of(InetAddress.getAllByName(host)).allMatch(InetAddress::isLoopbackAddress);
    } catch (UnknownHostException e) {
      throw expected("an address of this host", host);
    }
  }

  private static SyntaxException expected(String what, String text) {
    return new SyntaxException("expected " + what + ", not " + Json.cite(text));
  }
}
