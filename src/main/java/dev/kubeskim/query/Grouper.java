package dev.kubeskim.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.Allowance;
import dev.kubeskim.cache.Batch;
import dev.kubeskim.cache.FieldColumn;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.json.Cell;
import dev.kubeskim.json.Document;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Grouping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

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
    /** The row of {@code count=true} when nothing matches. */
    static final Row OF_NOTHING = of("{", 0);

    private static Row of(String values, long count) {
      String row = values + Json.quote(Grouping.COUNT_KEY) + ":" + count + "}";
      return new Row(row.getBytes(UTF_8), count);
    }

    @Override
    public long fingerprint() {
      return Fingerprint.of(json);
    }
  }

  /** So many beginnings of rows are remembered, if they are short. Others are made anew. */
  private static final int MAX_PREFIXES = 256;

  private static final int MAX_PREFIX_LENGTH = 256;

  /** The work of making a prefix, and of finding or making its group. */
  private static final int PREFIX_WORK = 16 * Allowance.STEP;

  /**
   * The beginning of a row, up to some key, and what is known to follow it. It has only its last
   * value, or a long first value would be held once for each key.
   */
  private static final class Prefix {
    final @Nullable Prefix shorter;
    final String last;
    final int length;
    final Map<Cell, Prefix> longer = new HashMap<>(0);

    /** Set once a prefix with all the keys has been counted. */
    long @Nullable [] count;

    Prefix(@Nullable Prefix shorter, String last) {
      this.shorter = shorter;
      this.last = last;
      this.length = last.length() + (shorter == null ? 0 : shorter.length);
    }

    StringBuilder text() {
      return (shorter == null ? new StringBuilder() : shorter.text()).append(last);
    }
  }

  private final List<FieldColumn<Cell>> keys;
  private final Allowance allowance;
  private final boolean byText;
  private final ClientMemory memory;

  /** By the beginning of the row, which gives values that sort as equal a fixed order. */
  private final SortedMap<String, long[]> counts = new TreeMap<>();

  private int prefixes;
  private long valueBytes;
  private long reserved;

  /**
   * Prepares to count once, with a column for each key.
   *
   * @param byText for formats that cannot tell 1 from "1", or null from ""
   */
  Grouper(List<FieldColumn<Cell>> keys, boolean byText, ClientMemory memory, Allowance allowance) {
    this.keys = keys;
    this.allowance = allowance;
    this.byText = byText;
    this.memory = memory;
  }

  /** A row for each group. With no matches there is none. */
  List<Row> group(Selection matches) {
    try {
      Prefix empty = new Prefix(null, "{");
      matches.forEachBatch(batch -> count(batch, empty, 0));
      List<Row> rows = new ArrayList<>(counts.size());
      counts.forEach((values, count) -> rows.add(Row.of(values, count[0])));
      return rows;
    } finally {
      memory.add(-reserved);
    }
  }

  /** Counts objects whose values before this key are those of the prefix. */
  private void count(Batch batch, Prefix prefix, int key) {
    if (key < keys.size()) {
      keys.get(key)
          .visit(
              batch, (cell, slots) -> count(batch.only(slots), extend(prefix, key, cell), key + 1));
      return;
    }
    if (prefix.count == null) {
      prefix.count = countOf(prefix.text().toString());
    }
    prefix.count[0] += batch.size();
  }

  private Prefix extend(Prefix prefix, int key, Cell cell) {
    Prefix known = prefix.longer.get(cell);
    if (known != null) {
      return known;
    }
    allowance.spend(PREFIX_WORK + (long) Allowance.LOOKUP_EFFORT * (prefix.length + cell.length()));
    String value = byText ? asText(cell.value()) : cell.value().toString();
    Prefix longer = new Prefix(prefix, "\"" + key + "\":" + value + ',');
    checkSize(longer.length);
    if (prefixes < MAX_PREFIXES && longer.length <= MAX_PREFIX_LENGTH) {
      prefixes++;
      prefix.longer.put(cell, longer);
    }
    return longer;
  }

  private static String asText(JsonValue cell) {
    String text = cell.text();
    return text.isEmpty() ? "null" : Json.quote(text);
  }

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
