package dev.kubeskim.encode;

import dev.kubeskim.cache.Allowance;
import dev.kubeskim.cache.FieldColumn;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.Document;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * Gives an encoder's items. Those of objects that come straight from a selection are kept in a
 * column, so that each is made once for a version of its object, whichever query selects it.
 */
public final class Items {
  private record Maker(Encoder encoder) implements FieldColumn.Reader<Item> {
    @Override
    public Item read(StoredObject object) {
      return encoder.prepare(object);
    }

    @Override
    public int heapBytes(Item item) {
      return item.heapBytes();
    }

    @Override
    public int maxKeptBytes() {
      return 8 << 10;
    }

    @Override
    public int effort() {
      return encoder.effort();
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Maker maker && encoder.recipe().equals(maker.encoder.recipe());
    }

    @Override
    public int hashCode() {
      return encoder.recipe().hashCode();
    }

    @Override
    public String toString() {
      return encoder.recipe().toString();
    }
  }

  private final Encoder encoder;
  private final Allowance allowance;
  private final @Nullable FieldColumn<Item> column;

  /** Keeps nothing. */
  public Items(Encoder encoder, Allowance allowance) {
    this.encoder = encoder;
    this.allowance = allowance;
    this.column = null;
  }

  /** For a selection that has candidates. */
  public Items(Encoder encoder, Selection selection) {
    this.encoder = encoder;
    this.allowance = selection.allowance();
    this.column = encoder.recipe().isEmpty() ? null : selection.column(new Maker(encoder));
  }

  public Encoder encoder() {
    return encoder;
  }

  /** The bytes of {@link #of}, for which no hash is made. */
  byte[] bytesOf(Document row, Iterator<? extends Document> rows) {
    return column == null ? encoder.item(row.json()) : of(row, rows).bytes();
  }

  /** The item of the row that the iterator has just given. */
  public Item of(Document row, Iterator<? extends Document> rows) {
    if (column != null && rows instanceof Selection.Cursor cursor) {
      Item item = cursor.valueIn(column);
      allowance.spend(2L * Allowance.STEP + item.heapBytes());
      return item;
    }
    allowance.spend((long) encoder.effort() * row.json().length);
    return encoder.prepare(row);
  }
}
