package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Json;
import java.io.ByteArrayOutputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A row of a Table, with gaps for its ages, which are filled in each time that it is sent. */
final class TableRow implements Item {
  private static final byte[] CELLS = "{\"cells\":[".getBytes(UTF_8);
  private static final byte[] OBJECT = "],\"object\":".getBytes(UTF_8);
  private static final int OWN_BYTES = 96;
  private static final int AGE_BYTES = 64;

  /** One more than there are ages, which lie between them. */
  private final byte[][] texts;

  private final Age[] ages;
  private final int heapBytes;

  /** The cells are those of {@link TableColumn#cell}, and the object is JSON. */
  TableRow(List<@Nullable Object> cells, byte[] object) {
    ByteArrayOutputStream out = new ByteArrayOutputStream(128 + object.length);
    List<byte[]> made = new ArrayList<>(2);
    List<Age> gaps = new ArrayList<>(1);
    out.writeBytes(CELLS);
    for (int i = 0; i < cells.size(); i++) {
      if (i > 0) {
        out.write(',');
      }
      Object cell = cells.get(i);
      if (cell instanceof Age age) {
        out.write('"');
        made.add(out.toByteArray());
        gaps.add(age);
        out.reset();
        out.write('"');
      } else {
        out.writeBytes(Json.encode(cell));
      }
    }
    out.writeBytes(OBJECT);
    out.writeBytes(object);
    out.write('}');
    made.add(out.toByteArray());
    this.texts = made.toArray(byte[][]::new);
    this.ages = gaps.toArray(Age[]::new);
    this.heapBytes = OWN_BYTES + Json.length(made) + AGE_BYTES * ages.length;
  }

  @Override
  public int addTo(List<byte[]> pieces) {
    return addTo(pieces, Instant.now());
  }

  int addTo(List<byte[]> pieces, Instant now) {
    pieces.add(texts[0]);
    int length = texts[0].length;
    for (int i = 0; i < ages.length; i++) {
      byte[] age = ages[i].at(now).getBytes(UTF_8);
      pieces.add(age);
      pieces.add(texts[i + 1]);
      length += age.length + texts[i + 1].length;
    }
    return length;
  }

  @Override
  public byte[] bytes() {
    List<byte[]> pieces = new ArrayList<>();
    addTo(pieces);
    return Json.concat(pieces.toArray(byte[][]::new));
  }

  /** A Table has no ETag. */
  @Override
  public long fingerprint() {
    return 0;
  }

  @Override
  public int heapBytes() {
    return heapBytes;
  }
}
