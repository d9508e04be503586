package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.jayway.jsonpath.Configuration;
import com.jayway.jsonpath.JsonPath;
import com.jayway.jsonpath.JsonPathException;
import com.jayway.jsonpath.Option;
import com.jayway.jsonpath.spi.json.JacksonJsonNodeJsonProvider;
import com.jayway.jsonpath.spi.mapper.JacksonMappingProvider;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceType;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A printer column: its JSONPath, and the apiserver's rules for making a cell of the result. */
final class TableColumn {
  private static final ObjectMapper MAPPER = new ObjectMapper();
  private static final Configuration JSON_PATH =
      Configuration.builder()
          .jsonProvider(new JacksonJsonNodeJsonProvider(MAPPER))
          .mappingProvider(new JacksonMappingProvider(MAPPER))
          .options(Option.ALWAYS_RETURN_LIST, Option.SUPPRESS_EXCEPTIONS)
          .build();

  /** One step of a Kubernetes JSONPath: a dotted key, a quoted key, or any other bracket. */
  private static final Pattern STEP =
      Pattern.compile(
          "\\.((?:[^.\\[\\\\]|\\\\.)++)|\\.?\\['([^']*+)']|\\.?(\\[(?:\\?\\(.*?\\)|[^\\]]*+)])");

  private static final Pattern FILTERED_FIELD = Pattern.compile("@((?:\\.[\\w-]++)++)");

  private final ResourceType.PrinterColumn column;
  private final List<FieldPath> reads = new ArrayList<>();
  private final @Nullable JsonPath path;

  TableColumn(ResourceType.PrinterColumn column) {
    this.column = column;
    this.path = compile(column.jsonPath().strip());
  }

  /** Rewrites the path in the library's dialect, noting which fields it reads. */
  private @Nullable JsonPath compile(String text) {
    StringBuilder rewritten = new StringBuilder("$");
    FieldPath field = FieldPath.of();
    boolean wildcard = false;
    Matcher step = STEP.matcher(text);
    for (int at = 0; at < text.length(); at = step.end()) {
      boolean descends = text.startsWith("..", at);
      if (!step.region(descends ? at + 1 : at, text.length()).lookingAt()) {
        return null;
      }
      rewritten.append(descends ? ".." : "");
      String bracket = "*".equals(step.group(1)) ? "[*]" : step.group(3);
      wildcard |= descends || "*".equals(step.group(1));
      if (bracket == null) {
        String key = requireNonNullElse(step.group(1), step.group(2)).replace("\\", "");
        rewritten.append("['").append(key).append("']");
        field = wildcard ? field : field.child(key);
        continue;
      }
      rewritten.append(bracket);
      for (Matcher filtered = FILTERED_FIELD.matcher(bracket); !wildcard && filtered.find(); ) {
        FieldPath tested = field;
        for (String key : filtered.group(1).substring(1).split("\\.", -1)) {
          tested = tested.child(key);
        }
        reads.add(tested);
      }
    }
    reads.add(field);
    try {
      return field.steps().isEmpty() ? null : JsonPath.compile(rewritten.toString());
    } catch (JsonPathException e) {
      return null;
    }
  }

  List<FieldPath> reads() {
    return reads;
  }

  /** Why this cache cannot fill the column, or null if it can. */
  @Nullable String problem(ResourceSpec spec) {
    if (path == null) {
      return "kube-skim cannot evaluate its JSONPath";
    }
    for (FieldPath field : reads) {
      String setting = spec.retention().hides(field);
      if (setting != null) {
        return field + " is trimmed away by " + spec.key(setting);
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

  /** The JSON as a tree for {@link #cell}. Fields too deep to print give an empty one. */
  static JsonNode tree(byte[] json) {
    try {
      return MAPPER.readTree(json);
    } catch (IOException e) {
      return MAPPER.createObjectNode();
    }
  }

  /** The first result, if it has the column's type. */
  @Nullable Object cell(JsonNode object) {
    JsonNode results = requireNonNull(path).read(object, JSON_PATH);
    JsonNode value = results == null ? null : results.get(0);
    if (value == null || value.isNull()) {
      return null;
    }
    return switch (column.type()) {
      case "string" -> value.isTextual() ? value.asText() : value.toString();
      case "integer" -> value.isNumber() ? (Object) value.longValue() : null;
      case "number" -> value.isNumber() ? JsonValue.of(value.toString().getBytes(UTF_8)) : null;
      case "boolean" -> value.isBoolean() ? (Object) value.booleanValue() : null;
      case "date" -> value.isTextual() ? Age.of(value.asText(), Instant.now()) : null;
      default -> null;
    };
  }
}
