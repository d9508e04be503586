package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Json;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A row of a Table, with gaps for its ages, which are filled in each time that it is sent. */
final class TableRow implements Item {
  private static final byte[] CELLS = "{\"cells\":[".getBytes(UTF_8);
  private static final byte[] OBJECT = "],\"object\":".getBytes(UTF_8);
  private static final int OWN_BYTES = 96;
  private static final int AGE_BYTES = 64;

  private record Gap(int offset, Age age) {}

  private final byte[] text;
  private final List<Gap> gaps;

  /** The cells are those of {@link TableColumn#cell}, and the object is JSON. */
  TableRow(List<@Nullable Object> cells, byte[] object) {
    ByteArrayOutputStream out = new ByteArrayOutputStream(128 + object.length);
    List<Gap> found = new ArrayList<>(1);
    out.writeBytes(CELLS);
    for (int i = 0; i < cells.size(); i++) {
      if (i > 0) {
        out.write(',');
      }
      Object cell = cells.get(i);
      if (cell instanceof Age age) {
        out.write('"');
        found.add(new Gap(out.size(), age));
        out.write('"');
      } else {
        out.writeBytes(
            (cell instanceof String string ? Json.quote(string) : String.valueOf(cell))
                .getBytes(UTF_8));
      }
    }
    out.writeBytes(OBJECT);
    out.writeBytes(object);
    out.write('}');
    this.text = out.toByteArray();
    this.gaps = List.copyOf(found);
  }

  @Override
  public byte[] bytes() {
    if (gaps.isEmpty()) {
      return text;
    }
    Instant now = Instant.now();
    byte[][] ages = new byte[gaps.size()][];
    Arrays.setAll(ages, i -> gaps.get(i).age().at(now).getBytes(UTF_8));
    ByteBuffer row = ByteBuffer.allocate(text.length + Json.length(Arrays.asList(ages)));
    int from = 0;
    for (int i = 0; i < ages.length; i++) {
      row.put(text, from, gaps.get(i).offset() - from).put(ages[i]);
      from = gaps.get(i).offset();
    }
    return row.put(text, from, text.length - from).array();
  }

  /** A Table has no ETag. */
  @Override
  public long fingerprint() {
    return 0;
  }

  @Override
  public int heapBytes() {
    return OWN_BYTES + text.length + AGE_BYTES * gaps.size();
  }
}
