package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The way into and out of <em>compact JSON</em>: valid UTF-8 JSON with no white space and only the
 * escapes that JSON requires. The rest of this package reads such bytes without checking them.
 */
public final class Json {
  /** The largest value taken from a stream. The apiserver's largest objects are about 6 MB. */
  public static final int MAX_VALUE_BYTES = 16 << 20;

  /** Twice the nesting that the apiserver stores. */
  private static final int MAX_DEPTH = 20_000;

  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          // Keys are users' data: a table of them would grow, and refuses colliding ones.
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(MAX_DEPTH)
                  .maxNameLength(MAX_VALUE_BYTES)
                  .maxNumberLength(MAX_VALUE_BYTES)
                  .maxStringLength(MAX_VALUE_BYTES)
                  .build())
          .streamWriteConstraints(
              StreamWriteConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
          .build();

  private Json() {}

  /** Parses a whole document from outside. What is not JSON is {@link JsonValue#MISSING}. */
  public static JsonValue parse(byte[] json) {
    try (JsonParser parser = FACTORY.createParser(json)) {
      parser.nextToken();
      return JsonValue.of(compact(parser));
    } catch (IOException notJson) {
      return JsonValue.MISSING;
    }
  }

  /** Checks that the bytes are one value and no more, and copies that. */
  static byte[] compact(byte[] bytes, int from, int to) throws IOException {
    byte[] copy = Arrays.copyOfRange(bytes, from, to);
    return copy.length <= MAX_VALUE_BYTES && CompactCheck.passes(copy) ? copy : rewrite(copy);
  }

  /** The same by a parser. */
  static byte[] rewrite(byte[] bytes) throws IOException {
    try (JsonParser parser = FACTORY.createParser(bytes)) {
      parser.nextToken();
      byte[] value = compact(parser);
      if (parser.nextToken() != null) {
        throw new JsonParseException(parser, "more than one value");
      }
      return value;
    }
  }

  /** Copies the value at the parser's current token, with numbers to the digit. */
  private static byte[] compact(JsonParser parser) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(1024);
    try (JsonGenerator out = FACTORY.createGenerator(bytes)) {
      int depth = 0;
      for (JsonToken token = parser.currentToken(); ; token = parser.nextToken()) {
        if (token == null) {
          throw new JsonParseException(parser, "unexpected end of input");
        }
        if (token.isNumeric()) {
          out.writeNumber(parser.getText());
        } else {
          out.copyCurrentEvent(parser);
        }
        if (bytes.size() > MAX_VALUE_BYTES) {
          throw new JsonParseException(parser, "a value is over " + MAX_VALUE_BYTES + " bytes");
        }
        depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
        if (depth <= 0) {
          break;
        }
      }
    }
    return bytes.toByteArray();
  }

  /** Encodes a document of maps, collections, strings, numbers, booleans and JSON values. */
  public static byte[] encode(@Nullable Object document) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
    try (JsonGenerator out = FACTORY.createGenerator(bytes)) {
      write(out, document);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  private static void write(JsonGenerator out, @Nullable Object value) throws IOException {
    if (value instanceof Map<?, ?> members) {
      out.writeStartObject();
      for (Map.Entry<?, ?> member : members.entrySet()) {
        out.writeFieldName(member.getKey().toString());
        write(out, member.getValue());
      }
      out.writeEndObject();
    } else if (value instanceof Collection<?> elements) {
      out.writeStartArray();
      for (Object element : elements) {
        write(out, element);
      }
      out.writeEndArray();
    } else if (value instanceof JsonValue json) {
      out.writeRawValue(json.toString());
    } else {
      out.writeObject(value);
    }
  }

  /** An ordered map for {@link #encode}, of alternating keys and values. Nulls are left out. */
  public static Map<String, Object> object(@Nullable Object... keysAndValues) {
    Map<String, Object> members = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      Object value = keysAndValues[i + 1];
      if (value != null) {
        members.put(String.valueOf(keysAndValues[i]), value);
      }
    }
    return members;
  }

  /** The text as a JSON string. */
  public static String quote(String text) {
    StringBuilder quoted = new StringBuilder(text.length() + 2).append('"');
    JsonStringEncoder.getInstance().quoteAsString(text, quoted);
    return quoted.append('"').toString();
  }

  /** Somebody else's text, made fit for a one-line message: quoted, escaped and cut short. */
  public static String cite(String text) {
    return quote(text.length() > 300 ? text.substring(0, 300) + "..." : text);
  }

  /** Joins pieces of compact JSON. */
  public static byte[] concat(byte[]... pieces) {
    ByteBuffer joined = ByteBuffer.allocate(length(Arrays.asList(pieces)));
    for (byte[] piece : pieces) {
      joined.put(piece);
    }
    return joined.array();
  }

  /** The length that the pieces would have if they were joined. */
  public static int length(List<byte[]> pieces) {
    int length = 0;
    for (int i = 0; i < pieces.size(); i++) {
      length += pieces.get(i).length;
    }
    return length;
  }

  static String unescape(byte[] json, int start, int end) {
    try (JsonParser parser = FACTORY.createParser(new String(json, start, end - start, UTF_8))) {
      parser.nextToken();
      return parser.getText();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
