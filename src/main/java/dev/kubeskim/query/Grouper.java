package dev.kubeskim.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.Document;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Column;
import dev.kubeskim.request.Grouping;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Counts objects by their values, and makes the row of each group that {@link Grouping} describes.
 */
final class Grouper {
  private static final int MAX_GROUPS = 10_000;
  private static final int MAX_VALUE_BYTES = 2 << 20;

  /** What a group takes beside its values: its entry in a map, its row and its place in a list. */
  static final int GROUP_BYTES = 160;

  /** Its values are there twice, and a character may take two bytes. */
  private static final int COPIES = 3;

  @SuppressWarnings("ArrayRecordComponent")
  record Row(byte[] json, long count) implements Document {
    @Override
    public long fingerprint() {
      return Fingerprint.of(json);
    }
  }

  private final List<Column> keys;
  private final boolean byText;
  private final ClientMemory memory;

  /** By the beginning of the row, which gives values that sort as equal a fixed order. */
  private final SortedMap<String, long[]> counts = new TreeMap<>();

  private long valueBytes;
  private long reserved;

  /**
   * Prepares to count once.
   *
   * @param byText for formats that cannot tell 1 from "1", or null from ""
   */
  Grouper(Grouping grouping, boolean byText, ClientMemory memory) {
    this.keys = grouping.keys();
    this.byText = byText;
    this.memory = memory;
  }

  /** With no keys there is one row, even of no objects. */
  List<Row> group(Iterable<StoredObject> objects) {
    try {
      if (keys.isEmpty()) {
        countOf("{");
      }
      for (StoredObject object : objects) {
        countOf(valuesOf(JsonValue.of(object.json())))[0]++;
      }
      List<Row> rows = new ArrayList<>(counts.size());
      counts.forEach(
          (values, count) -> {
            String row = values + Json.quote(Grouping.COUNT_KEY) + ":" + count[0] + "}";
            rows.add(new Row(row.getBytes(UTF_8), count[0]));
          });
      return rows;
    } finally {
      memory.add(-reserved);
    }
  }

  private String valuesOf(JsonValue object) {
    StringBuilder values = new StringBuilder("{");
    for (int i = 0; i < keys.size(); i++) {
      JsonValue cell = keys.get(i).path().cell(object);
      values.append('"').append(i).append("\":").append(byText ? asText(cell) : cell).append(',');
      checkSize(values.length());
    }
    return values.toString();
  }

  private static String asText(JsonValue cell) {
    String text = cell.text();
    return text.isEmpty() ? "null" : Json.quote(text);
  }

  @CanIgnoreReturnValue
  private long[] countOf(String values) {
    long[] count = counts.get(values);
    if (count == null) {
      if (counts.size() == MAX_GROUPS) {
        throw StatusException.badParameter(
            "groupBy", "over the limit of " + MAX_GROUPS + " groups");
      }
      int bytes = values.getBytes(UTF_8).length;
      valueBytes += bytes;
      checkSize(valueBytes);
      reserve(GROUP_BYTES + (long) COPIES * bytes);
      count = new long[1];
      counts.put(values, count);
    }
    return count;
  }

  private static void checkSize(long bytes) {
    if (bytes > MAX_VALUE_BYTES) {
      throw StatusException.badParameter(
          "groupBy",
          "the groups' values are over the limit of " + (MAX_VALUE_BYTES >> 20) + " MiB");
    }
  }

  private void reserve(long bytes) {
    if (!memory.hasRoom(ClientMemory.Use.LONG, bytes)) {
      throw memory.overLimit();
    }
    memory.add(bytes);
    reserved += bytes;
  }
}
