package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.CacheShape;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.Outline;
import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.jsonpath.GoFormat;
import dev.kubeskim.jsonpath.JsonPath;
import dev.kubeskim.jsonpath.Value;
import dev.kubeskim.meta.ResourceType;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A printer column: its JSONPath, and the apiserver's rules for making a cell of the result. */
final class TableColumn {
  private final ResourceType.PrinterColumn column;
  private final JsonPath path;

  /** Throws {@link SyntaxException} if the column's path does not parse. */
  TableColumn(ResourceType.PrinterColumn column) {
    this.column = column;
    this.path = JsonPath.parse(column.jsonPath());
  }

  ResourceType.PrinterColumn column() {
    return column;
  }

  /** Why this cache cannot fill the column, or null if it can. */
  @Nullable String problem(CacheShape shape) {
    for (FieldPath field : path.reads()) {
      String how = shape.hides(field);
      if (how != null) {
        String what = field.steps().isEmpty() ? "part of what it searches" : field.toString();
        return what + " " + how;
      }
    }
    return null;
  }

  Map<String, Object> definition() {
    String description =
        column.description().isEmpty()
            ? "Custom resource definition column (in JSONPath format): " + column.jsonPath()
            : column.description();
    return Json.object(
        "name", column.name(),
        "type", column.type(),
        "format", column.format(),
        "description", description,
        "priority", column.priority());
  }

  /**
   * The first result, if it has the column's type. A string column takes any type, and a date is an
   * {@link Age}.
   */
  @Nullable Object cell(Outline object) {
    Value value = path.first(object);
    if (value == null) {
      return null;
    }
    JsonValue json = value.json();
    return switch (column.type()) {
      case "string" -> GoFormat.text(value);
      case "integer" -> integer(value);
      case "number" -> number(value);
      case "boolean" -> json.isBoolean() ? json : null;
      case "date" -> json.isString() ? Age.since(json.text()) : null;
      default -> null;
    };
  }

  private static @Nullable Long integer(Value value) {
    return switch (value.type()) {
      case INT64 -> value.asLong();
      // Go leaves an overflow to the processor. This is what x86 makes of it.
      case FLOAT64 -> value.asDouble() >= 0x1p63 ? Long.MIN_VALUE : (long) value.asDouble();
      default -> null;
    };
  }

  private static @Nullable JsonValue number(Value value) {
    return switch (value.type()) {
      case INT64, FLOAT64 -> JsonValue.of(GoFormat.jsonNumber(value.asDouble()).getBytes(UTF_8));
      default -> null;
    };
  }
}
