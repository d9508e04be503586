package dev.kubeskim.meta;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.Key;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The fields that every Kubernetes object has, and the few edits made to them. */
public final class ObjectMeta {
  public static final FieldPath NAME = FieldPath.of("metadata", "name");
  public static final FieldPath NAMESPACE = FieldPath.of("metadata", "namespace");
  public static final FieldPath VERSION = FieldPath.of("metadata", "resourceVersion");

  /** What every answer has, whatever fields it asks for. */
  public static final List<FieldPath> IDENTITY =
      List.of(
          FieldPath.of("apiVersion"),
          FieldPath.of("kind"),
          NAME,
          NAMESPACE,
          FieldPath.of("metadata", "uid"),
          VERSION);

  /** What every cache holds, whatever its settings. */
  public static final List<FieldPath> ALWAYS_KEPT =
      Stream.concat(
              IDENTITY.stream(),
              Stream.of("generation", "creationTimestamp", "deletionTimestamp", "labels")
                  .map(key -> FieldPath.of("metadata", key)))
          .toList();

  private static final Key METADATA_KEY = new Key("metadata");
  private static final Key VERSION_KEY = new Key("resourceVersion");

  private static final Pattern DNS_LABEL = Pattern.compile("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?");

  private ObjectMeta() {}

  /** Whether a namespace can have this name. */
  public static boolean isNamespace(String name) {
    return DNS_LABEL.matcher(name).matches();
  }

  public static JsonValue of(byte[] object) {
    return JsonValue.of(object).get(METADATA_KEY);
  }

  public static JsonValue version(byte[] object) {
    return version(JsonValue.of(object));
  }

  public static JsonValue version(JsonValue object) {
    return object.get(METADATA_KEY).get(VERSION_KEY);
  }

  /** The {@link #version} as a number, or 0 if it is none. */
  public static long versionNumber(JsonValue object) {
    BigDecimal version = JsonValue.number(version(object).text());
    return version == null ? 0 : version.longValue();
  }

  /** A copy of the object with another {@code metadata.resourceVersion}. */
  public static byte[] stamped(byte[] object, String version) {
    return version(object).replacedBy(("\"" + version + "\"").getBytes(UTF_8));
  }

  /** A hash of the object that leaves out its {@code metadata.resourceVersion}. */
  public static long fingerprint(byte[] object) {
    JsonValue version = version(object);
    return Fingerprint.ofAllBut(object, version.start(), version.end());
  }

  public static boolean equalApartFromVersion(byte[] first, byte[] second) {
    JsonValue a = version(first);
    JsonValue b = version(second);
    return Arrays.equals(first, 0, a.start(), second, 0, b.start())
        && Arrays.equals(first, a.end(), first.length, second, b.end(), second.length);
  }
}
