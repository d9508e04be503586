package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.json.Cell;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.memory.Memos;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One field's values, kept so that each object's JSON is read for it only once. For each leaf of a
 * tree it has the distinct values, each with the slots of the objects that have it. So a scan does
 * nothing for an object whose value it has no use for.
 *
 * <p>Writers know nothing of it. A write copies a leaf, and the next reader of the copy takes over
 * the values of the objects that are still there.
 */
public final class FieldColumn<V> {
  /** A larger value is read anew each time. */
  private static final int MAX_VALUE_BYTES = 512;

  /** Finds an object's value. Equal readers share a column. */
  public interface Reader<V> extends Memos.Topic<Integer, Part<V>> {
    V read(StoredObject object);

    /** About how much heap the value keeps alive. */
    int heapBytes(V value);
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

  /** Lets leaves share one copy of a common value. A race does no harm. */
  private @Nullable Object @Nullable [] recent;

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
    Part<V> part = parts.get(batch.leaf.lineage);
    if (part == null || !part.refersTo(batch.leaf)) {
      part = takeOver(part, batch.leaf);
    }
    allowance.spend(Allowance.STEP + Allowance.STEP / 2L * part.slots.length);
    for (int i = 0; i < part.slots.length; i++) {
      int slots = part.slots[i] & batch.slots();
      if (slots != 0) {
        visitor.visit(part.values.get(i), slots);
      }
    }
    int unread = batch.slots() & ~part.kept;
    if (unread != 0) {
      read(batch.only(unread), part, visitor);
    }
  }

  /** The leaf's part, with what an earlier or later copy of the leaf had for the same objects. */
  private Part<V> takeOver(@Nullable Part<V> other, SortedTree<StoredObject> leaf) {
    allowance.spend((long) Allowance.STEP * leaf.size());
    long[] stamps = new long[leaf.size()];
    Arrays.setAll(stamps, slot -> leaf.element(slot).stamp());
    if (other == null) {
      return new Part<>(leaf, stamps, Map.of(), reader);
    }
    Map<V, Integer> slotsByValue = new HashMap<>();
    for (int i = 0; i < other.slots.length; i++) {
      int slots = 0;
      for (int left = other.slots[i]; left != 0; left = Batch.rest(left)) {
        slots |= slotOf(other.stamps[Batch.first(left)], stamps);
      }
      if (slots != 0) {
        slotsByValue.put(other.values.get(i), slots);
      }
    }
    return keep(leaf, stamps, slotsByValue);
  }

  /** As a set, which is empty if no slot has the stamp. */
  private static int slotOf(long stamp, long[] stamps) {
    for (int slot = 0; slot < stamps.length; slot++) {
      if (stamps[slot] == stamp) {
        return 1 << slot;
      }
    }
    return 0;
  }

  private void read(Batch unread, Part<V> part, Visitor<V> visitor) {
    Map<V, Integer> slotsByValue = new HashMap<>();
    for (int left = unread.slots(); left != 0; left = Batch.rest(left)) {
      Interruption.check();
      StoredObject object = unread.object(Batch.first(left));
      allowance.spend((long) Allowance.LOOKUP_EFFORT * object.json().length);
      V value = reader.read(object);
      if (reader.heapBytes(value) <= MAX_VALUE_BYTES) {
        slotsByValue.merge(shared(value), Integer.lowestOneBit(left), (a, b) -> a | b);
      } else {
        visitor.visit(value, Integer.lowestOneBit(left));
      }
    }
    if (!slotsByValue.isEmpty()) {
      slotsByValue.forEach(visitor::visit);
      for (int i = 0; i < part.slots.length; i++) {
        slotsByValue.merge(part.values.get(i), part.slots[i], (a, b) -> a | b);
      }
      keep(unread.leaf, part.stamps, slotsByValue);
    }
  }

  @SuppressWarnings("unchecked")
  private V shared(V value) {
    @Nullable Object[] seen = recent == null ? new Object[64] : recent;
    recent = seen;
    int place = Math.floorMod(value.hashCode(), seen.length);
    Object known = seen[place];
    if (known != null && known.equals(value)) {
      return (V) known;
    }
    seen[place] = value;
    return value;
  }

  @CanIgnoreReturnValue
  private Part<V> keep(SortedTree<StoredObject> leaf, long[] stamps, Map<V, Integer> slotsByValue) {
    Part<V> part = new Part<>(leaf, stamps, slotsByValue, reader);
    parts.offer(leaf.lineage, part);
    return part;
  }

  /** The values that have been read in one leaf. It does not keep the leaf's objects alive. */
  public static final class Part<V> extends WeakReference<SortedTree<StoredObject>>
      implements Memos.Weighed {
    private static final int OWN_BYTES = 136;

    /** For each slot, which object was in it. */
    private final long[] stamps;

    private final List<V> values;

    /** For each value, the slots that have it. */
    private final int[] slots;

    private final int kept;
    private final int heapBytes;

    private Part(
        SortedTree<StoredObject> leaf, long[] stamps, Map<V, Integer> slotsOf, Reader<V> reader) {
      super(leaf);
      this.stamps = stamps;
      this.values = new ArrayList<>(slotsOf.keySet());
      this.slots = new int[values.size()];
      int all = 0;
      int bytes = OWN_BYTES + Long.BYTES * (stamps.length + slots.length);
      for (int i = 0; i < slots.length; i++) {
        slots[i] = requireNonNull(slotsOf.get(values.get(i)));
        all |= slots[i];
        bytes += reader.heapBytes(values.get(i));
      }
      this.kept = all;
      this.heapBytes = bytes;
    }

    @Override
    public int heapBytes() {
      return heapBytes;
    }
  }
}
