package dev.kubeskim.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.config.SettingsException;
import dev.kubeskim.json.JsonValue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One mapping in a kubeconfig, such as a user. A wrong field is refused by its name, and never by
 * its value, which may be a secret.
 *
 * @param prefix leads to a field's name in a message, such as {@code users[admin].exec.}
 */
record Stanza(Path file, String prefix, JsonValue fields) {
  boolean has(String field) {
    JsonValue value = fields.get(field);
    return !value.text().isEmpty() && (!value.isArray() || !value.elements().isEmpty());
  }

  /** Empty if the field is missing. */
  String text(String field) {
    return typed(field, JsonValue::isString, "a string; put it in quotes").text();
  }

  String required(String field) {
    if (text(field).isEmpty()) {
      throw wrong(field, "it is required");
    }
    return text(field);
  }

  boolean flag(String field) {
    return typed(field, JsonValue::isBoolean, "true or false").isTrue();
  }

  List<String> texts(String field) {
    return list(field, JsonValue::isString, "a list of strings").texts();
  }

  /** One with no fields, if the field is missing. */
  Stanza child(String field) {
    return new Stanza(file, prefix + field + ".", typed(field, JsonValue::isObject, "a mapping"));
  }

  List<Stanza> children(String field) {
    return list(field, JsonValue::isObject, "a list of mappings").elements().stream()
        .map(element -> new Stanza(file, prefix + field + "[].", element))
        .toList();
  }

  List<String> names() {
    List<String> names = new ArrayList<>();
    fields.forEachMember((name, value) -> names.add(name));
    return names;
  }

  /** A relative path starts at the folder of the kubeconfig that has it. */
  Path resolve(String path) {
    return file.resolveSibling(path).normalize();
  }

  /** The file that a field names, which must be there. */
  @Nullable Path readableFile(String field) {
    if (text(field).isEmpty()) {
      return null;
    }
    Path named = resolve(text(field));
    if (!Files.isReadable(named) || Files.isDirectory(named)) {
      // A key or a token may have been pasted in place of its path.
      throw wrong(field, "it names no readable file");
    }
    return named;
  }

  /** From the file that the field names, or from the base64 in its twin, {@code FIELD-data}. */
  @Nullable Pem pem(String field) {
    String twin = field + "-data";
    if (text(twin).isEmpty()) {
      Path named = readableFile(field);
      return named == null ? null : new Pem(field, named, "");
    }
    refuseBoth(field, twin);
    try {
      byte[] data = Base64.getDecoder().decode(text(twin).replaceAll("[\r\n]", ""));
      return new Pem(twin, null, new String(data, UTF_8));
    } catch (IllegalArgumentException e) {
      throw wrong(twin, "it is not base64");
    }
  }

  void refuseBoth(String field, String other) {
    if (has(field) && has(other)) {
      throw wrong(field, "it cannot be used with " + other + "; remove one of them");
    }
  }

  /** kubectl passes over a field that it does not know, which hides a typo. */
  void warnOfUnknown(Consumer<String> warnings, List<String> known) {
    for (String name : names()) {
      if (!known.contains(name)) {
        // With no space after its colon, a field's value becomes part of its name.
        String shown = name.replaceFirst("(?s)[^\\w-].*", "...");
        warnings.accept(noEffect(shown, "it is not a kubeconfig field"));
      }
    }
  }

  String noEffect(String field, String reason) {
    return file + ": " + prefix + field + " has no effect: " + reason;
  }

  SettingsException wrong(String field, String problem) {
    return new SettingsException(Loader.KUBECONFIG, file + ": " + prefix + field + ": " + problem);
  }

  private JsonValue list(String field, Predicate<JsonValue> isElement, String type) {
    return typed(
        field, value -> value.isArray() && value.elements().stream().allMatch(isElement), type);
  }

  private JsonValue typed(String field, Predicate<JsonValue> isType, String type) {
    JsonValue value = fields.get(field);
    if (!value.isNull() && !isType.test(value)) {
      throw wrong(field, "it must be " + type);
    }
    return value;
  }

  @Override
  public String toString() {
    return file + ": " + prefix;
  }
}
