package dev.kubeskim.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.JsonNodeType;
import java.util.List;

/** JSON trees, with exact numbers and room for anything the apiserver stores. */
public final class Json {
  public static final JsonMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxNestingDepth(20_000)
                          .maxNameLength(Integer.MAX_VALUE)
                          .maxStringLength(Integer.MAX_VALUE)
                          .build())
                  .streamWriteConstraints(
                      StreamWriteConstraints.builder().maxNestingDepth(20_000).build())
                  .build())
          .enable(
              DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS,
              DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private Json() {}

  /** Parses strict JSON, as a server must send it. */
  public static JsonNode parse(String text) {
    return Unchecked.get(() -> MAPPER.readTree(text));
  }

  /** A new tree from a node, a map, a list, or JSON text in which 'single quotes' will do. */
  public static JsonNode json(Object value) {
    if (value instanceof String text) {
      return Unchecked.get(
          () -> MAPPER.reader().with(JsonReadFeature.ALLOW_SINGLE_QUOTES).readTree(text));
    }
    return value instanceof JsonNode node ? node.deepCopy() : MAPPER.valueToTree(value);
  }

  /** The elements of an array. */
  public static List<JsonNode> elements(JsonNode array) {
    assertThat(array.getNodeType()).isEqualTo(JsonNodeType.ARRAY);
    return array.valueStream().toList();
  }

  public static String name(JsonNode object) {
    return object.requiredAt("/metadata/name").asText();
  }

  /** {@code namespace/name}, or the name of a cluster-scoped object. */
  public static String key(JsonNode object) {
    String namespace = object.at("/metadata/namespace").asText();
    return namespace.isEmpty() ? name(object) : namespace + "/" + name(object);
  }

  /** The resourceVersion of an object or a list. */
  public static String version(JsonNode object) {
    return object.requiredAt("/metadata/resourceVersion").asText();
  }

  /** A list's own version is the first in it. */
  public static String withoutListVersion(String body) {
    return body.replaceFirst("\"resourceVersion\": ?\"\\d+\"", "");
  }
}
