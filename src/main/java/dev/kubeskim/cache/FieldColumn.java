package dev.kubeskim.cache;

import dev.kubeskim.json.Cell;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.memory.Memos;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A value for each object, such as one of its fields, kept so that the JSON is read only once. For
 * each leaf of a tree it has the distinct values, each with the slots of the objects that have it.
 * So a scan does nothing for an object whose value it has no use for.
 *
 * <p>Writers know nothing of it. A write copies a leaf, and the next reader of the copy takes over
 * the values of the objects that are still there.
 */
public final class FieldColumn<V> {
  private static final int MAX_SHARED_BYTES = 160;

  /** Finds an object's value. Equal readers share a column. */
  public interface Reader<V> extends Memos.Topic<Integer, Part<V>> {
    V read(StoredObject object);

    /** About how much heap the value keeps alive. */
    int heapBytes(V value);

    /** A larger value is read anew each time. */
    default int maxKeptBytes() {
      return 512;
    }

    /** About how many times dearer an object is to read than to copy. */
    default int effort() {
      return Allowance.LOOKUP_EFFORT;
    }
  }

  /** Reads what a path leads to, as a row has it. */
  public record Cells(FieldPath path) implements Reader<Cell> {
    private static final int CELL_BYTES = 48;

    @Override
    public Cell read(StoredObject object) {
      return new Cell(path.cell(JsonValue.of(object.json())));
    }

    @Override
    public int heapBytes(Cell cell) {
      return CELL_BYTES + cell.length();
    }
  }

  /** Is given a value, and a set of slots that have it. A value may come more than once. */
  public interface Visitor<V> {
    void visit(V value, int slots);
  }

  private final Reader<V> reader;
  private final Memos.Memo<Integer, Part<V>> parts;
  private final Allowance allowance;

  /**
   * Lets leaves share one copy of a small and common value. A race does no harm. It is weak, since
   * a slow reader keeps its columns for long, and nothing counts this.
   */
  private WeakReference<@Nullable Object[]> recent = new WeakReference<>(null);

  /** The part that was used last, for a reader that asks about each object of a leaf in turn. */
  private WeakReference<Part<V>> latest = new WeakReference<>(null);

  FieldColumn(Reader<V> reader, Memos memos, Allowance allowance) {
    this.reader = reader;
    this.parts = memos.of(reader);
    this.allowance = allowance;
  }

  boolean isEmpty() {
    return parts.isEmpty();
  }

  /** Visits the values of the batch's objects, in no order. */
  public void visit(Batch batch, Visitor<V> visitor) {
    Part<V> part = partOf(batch.leaf);
    allowance.spend(Allowance.STEP / 2L * part.slots.length);
    for (int i = 0; i < part.slots.length; i++) {
      int slots = part.slots[i] & batch.slots();
      if (slots != 0) {
        visitor.visit(part.value(i), slots);
      }
    }
    int unread = batch.slots() & ~part.kept;
    if (unread != 0) {
      Values<V> values = new Values<>(part);
      for (int left = unread; left != 0; left = Batch.rest(left)) {
        visitor.visit(read(batch, Batch.first(left), values), Integer.lowestOneBit(left));
      }
      keep(batch.leaf, values);
    }
  }

  /** The value of one object of the batch. */
  public V valueAt(Batch batch, int slot) {
    Part<V> part = latest.get();
    if (part == null || !part.refersTo(batch.leaf)) {
      part = partOf(batch.leaf);
      latest = new WeakReference<>(part);
    }
    for (int i = 0; i < part.slots.length; i++) {
      if ((part.slots[i] & (1 << slot)) != 0) {
        return part.value(i);
      }
    }
    Values<V> values = new Values<>(part);
    V value = read(batch, slot, values);
    keep(batch.leaf, values);
    latest.clear();
    return value;
  }

  private Part<V> partOf(SortedTree<StoredObject> leaf) {
    allowance.spend(Allowance.STEP);
    Part<V> part = parts.get(leaf.lineage());
    return part != null && part.refersTo(leaf) ? part : takeOver(part, leaf);
  }

  /** The leaf's part, with what an earlier or later copy of the leaf had for the same objects. */
  private Part<V> takeOver(@Nullable Part<V> other, SortedTree<StoredObject> leaf) {
    Values<V> values = new Values<>(new long[leaf.size()]);
    if (other == null) {
      return new Part<>(leaf, values, reader);
    }
    allowance.spend(4L * Allowance.STEP * leaf.size());
    Arrays.setAll(values.stamps, slot -> leaf.element(slot).stamp());
    for (int i = 0; i < other.slots.length; i++) {
      for (int left = other.slots[i]; left != 0; left = Batch.rest(left)) {
        long stamp = other.stamps[Batch.first(left)];
        for (int slot = 0; slot < leaf.size(); slot++) {
          if (values.stamps[slot] == stamp) {
            values.add(other.value(i), slot);
          }
        }
      }
    }
    Part<V> part = new Part<>(leaf, values, reader);
    parts.offer(leaf.lineage(), part);
    return part;
  }

  private V read(Batch batch, int slot, Values<V> known) {
    Interruption.check();
    StoredObject object = batch.object(slot);
    allowance.spend(8 * Allowance.STEP + (long) reader.effort() * object.json().length);
    V value = reader.read(object);
    if (reader.heapBytes(value) > reader.maxKeptBytes()) {
      return value;
    }
    V common = reader.heapBytes(value) <= MAX_SHARED_BYTES ? shared(value) : value;
    known.stamps[slot] = object.stamp();
    known.add(common, slot);
    return common;
  }

  @SuppressWarnings("unchecked")
  private V shared(V value) {
    @Nullable Object[] seen = recent.get();
    if (seen == null) {
      seen = new Object[64];
      recent = new WeakReference<>(seen);
    }
    int place = Math.floorMod(value.hashCode(), seen.length);
    Object known = seen[place];
    if (known != null && known.equals(value)) {
      return (V) known;
    }
    seen[place] = value;
    return value;
  }

  private void keep(SortedTree<StoredObject> leaf, Values<V> values) {
    if (values.hasGrown) {
      parts.offer(leaf.lineage(), new Part<>(leaf, values, reader));
    }
  }

  /** A part in the making. */
  private static final class Values<V> {
    /** Parts of one leaf share it, since each would write the same. */
    final long[] stamps;

    final Object[] values = new Object[SortedTree.WIDTH];
    final int[] slots = new int[SortedTree.WIDTH];
    int count;
    boolean hasGrown;

    Values(long[] stamps) {
      this.stamps = stamps;
    }

    Values(Part<V> part) {
      this(part.stamps);
      count = part.slots.length;
      System.arraycopy(part.values, 0, values, 0, count);
      System.arraycopy(part.slots, 0, slots, 0, count);
    }

    void add(V value, int slot) {
      int i = 0;
      while (i < count && !value.equals(values[i])) {
        i++;
      }
      if (i == count) {
        values[count++] = value;
      }
      slots[i] |= 1 << slot;
      hasGrown = true;
    }
  }

  /** The values that have been read in one leaf. It does not keep the leaf's objects alive. */
  public static final class Part<V> extends WeakReference<SortedTree<StoredObject>>
      implements Memos.Weighed {
    private static final int OWN_BYTES = 136;

    /** For each slot that has a value, which object that is of. */
    private final long[] stamps;

    private final Object[] values;

    /** For each value, the slots that have it. */
    private final int[] slots;

    private final int kept;
    private final int heapBytes;

    private Part(SortedTree<StoredObject> leaf, Values<V> made, Reader<V> reader) {
      super(leaf);
      this.stamps = made.stamps;
      this.values = Arrays.copyOf(made.values, made.count);
      this.slots = Arrays.copyOf(made.slots, made.count);
      int all = 0;
      int bytes = OWN_BYTES + Long.BYTES * (stamps.length + slots.length);
      for (int i = 0; i < slots.length; i++) {
        all |= slots[i];
        bytes += reader.heapBytes(value(i));
      }
      this.kept = all;
      this.heapBytes = bytes;
    }

    @SuppressWarnings("unchecked")
    private V value(int index) {
      return (V) values[index];
    }

    @Override
    public int heapBytes() {
      return heapBytes;
    }
  }
}
