package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Column;
import java.util.List;
import java.util.StringJoiner;

/** Flat rows of the values at {@code fields}: a JSON array of objects, or tab-separated lines. */
record RowEncoder(List<Column> columns, boolean tsv) implements Encoder {
  /** Columns may repeat a value, so that without a limit one row could fill the heap. */
  private static final int MAX_GROWTH = 1 << 20;

  @Override
  public byte[] head(ListMeta meta) {
    return tsv ? NOTHING : new byte[] {'['};
  }

  @Override
  public byte[] item(byte[] object) {
    StringJoiner row = tsv ? new StringJoiner("\t", "", "\n") : new StringJoiner(",", "{", "}");
    for (Column column : columns) {
      JsonValue cell = column.path().cell(JsonValue.of(object));
      row.add(tsv ? escape(cell.text()) : Json.quote(column.key()) + ":" + cell);
      checkLength(row.length(), object);
    }
    return row.toString().getBytes(UTF_8);
  }

  @Override
  public List<?> recipe() {
    return List.of(this);
  }

  /** Refuses a row, or a series, that has grown too long. */
  static void checkLength(int length, byte[] object) {
    if (length > 2L * object.length + MAX_GROWTH) {
      throw StatusException.badParameter(
          "fields", "a row is over the limit of twice its object's size plus 1 MiB");
    }
  }

  private static String escape(String text) {
    return text.replace("\\", "\\\\")
        .replace("\t", "\\t")
        .replace("\n", "\\n")
        .replace("\r", "\\r");
  }

  @Override
  public byte[] separator() {
    return tsv ? NOTHING : Encoder.super.separator();
  }

  @Override
  public byte[] tail() {
    return tsv ? NOTHING : new byte[] {']', '\n'};
  }

  @Override
  public int effort() {
    return 8 + 8 * columns.size();
  }
}
