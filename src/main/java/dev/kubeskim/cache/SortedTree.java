package dev.kubeskim.cache;

import static java.util.Objects.requireNonNullElse;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * An immutable sorted set: a B+ tree whose updates copy one path and share the rest, at about five
 * bytes an element.
 *
 * <p>The tree holds no comparator. A search takes a <em>probe</em>, which is negative for elements
 * before its target and positive for those after it. Neighbours that removals have thinned out are
 * merged, so that what an element costs does not depend on the past.
 */
final class SortedTree<T> implements Iterable<T> {
  /** So a set of a leaf's slots fits into an int. */
  static final int WIDTH = Integer.SIZE;

  private static final AtomicInteger LINEAGES = new AtomicInteger();
  private static final SortedTree<?> EMPTY = new SortedTree<>(true, new Object[0]);

  /** A leaf's elements, or a branch's subtrees, none of which is empty. */
  private final Object[] slots;

  /** A branch's first element, which a search would otherwise go down for. Null in a leaf. */
  private final @Nullable Object first;

  /** A branch's size, or a leaf's lineage. A node for each label must not grow by a field. */
  private final int sizeOrLineage;

  /** The sum over all elements, or zero until it has been asked for. */
  private volatile long total;

  private SortedTree(boolean leaf, Object[] slots) {
    this(leaf, slots, leaf ? LINEAGES.incrementAndGet() : sizeOf(slots));
  }

  private SortedTree(boolean leaf, Object[] slots, int sizeOrLineage) {
    this.slots = slots;
    this.sizeOrLineage = sizeOrLineage;
    this.first =
        leaf || slots.length == 0 ? null : requireNonNullElse(child(0).first, child(0).slots[0]);
  }

  private static int sizeOf(Object[] subtrees) {
    int sum = 0;
    for (Object subtree : subtrees) {
      sum += ((SortedTree<?>) subtree).size();
    }
    return sum;
  }

  @SuppressWarnings("unchecked")
  static <T> SortedTree<T> empty() {
    return (SortedTree<T>) EMPTY;
  }

  static <T> SortedTree<T> ofSorted(List<T> elements) {
    Object[] level = elements.toArray();
    boolean leaves = true;
    for (; level.length > WIDTH; leaves = false) {
      Object[] parents = new Object[(level.length + WIDTH - 1) / WIDTH];
      for (int i = 0; i < parents.length; i++) {
        int end = Math.min(level.length, (i + 1) * WIDTH);
        parents[i] = new SortedTree<T>(leaves, Arrays.copyOfRange(level, i * WIDTH, end));
      }
      level = parents;
    }
    return new SortedTree<>(leaves, level);
  }

  int size() {
    return isLeaf() ? slots.length : sizeOrLineage;
  }

  /** A leaf passes this on to the copy that a write makes of it. Others seldom have the same. */
  int lineage() {
    return sizeOrLineage;
  }

  private boolean isLeaf() {
    return first == null;
  }

  @Nullable T find(ToIntFunction<T> probe) {
    int slot = floor(probe);
    if (slot < 0) {
      return null;
    }
    return !isLeaf() ? child(slot).find(probe) : isTarget(slot, probe) ? element(slot) : null;
  }

  /** How many elements the probe is not positive for. */
  int countUpTo(ToIntFunction<T> probe) {
    int slot = floor(probe);
    if (isLeaf() || slot < 0) {
      return slot + 1;
    }
    int count = child(slot).countUpTo(probe);
    for (int i = 0; i < slot; i++) {
      count += child(i).size();
    }
    return count;
  }

  /**
   * The sum of a measure over the first so many elements. Each subtree remembers its own, so a tree
   * and those that are made from it must always be given the same measure.
   */
  long sumOfFirst(int count, ToLongFunction<T> measure) {
    if (count == size() && total != 0) {
      return total;
    }
    long sum = 0;
    for (int slot = 0, left = count; left > 0; slot++) {
      int taken = isLeaf() ? 1 : Math.min(left, child(slot).size());
      sum += isLeaf() ? measure.applyAsLong(element(slot)) : child(slot).sumOfFirst(taken, measure);
      left -= taken;
    }
    if (count == size()) {
      total = sum;
    }
    return sum;
  }

  /**
   * The tree with the element added, or in the place of its equal.
   *
   * @param equal one that the tree may have, which is then found with no look at its neighbours
   */
  SortedTree<T> with(T element, @Nullable T equal, Comparator<? super T> order) {
    SortedTree<T> root = insert(element, equal, other -> order.compare(other, element));
    return root.slots.length > WIDTH ? new SortedTree<>(false, root.halves()) : root;
  }

  /** The result may be one slot too wide, for the caller to split. */
  private SortedTree<T> insert(T element, @Nullable T equal, ToIntFunction<T> probe) {
    if (isLeaf()) {
      Object[] one = {element};
      int known = slotOf(equal);
      int slot = known >= 0 ? known : floor(probe);
      return successor(
          known >= 0 || isTarget(slot, probe) ? splice(slot, 1, one) : splice(slot + 1, 0, one));
    }
    int slot = Math.max(floor(probe), 0);
    SortedTree<T> child = child(slot).insert(element, equal, probe);
    Object[] children = child.slots.length > WIDTH ? child.halves() : new Object[] {child};
    return new SortedTree<>(
        false, splice(slot, 1, children), size() - child(slot).size() + child.size());
  }

  /** Where this very element is, or -1. */
  private int slotOf(@Nullable Object element) {
    int slot = slots.length - 1;
    while (slot >= 0 && slots[slot] != element) {
      slot--;
    }
    return slot;
  }

  /** All trees begin from the one empty leaf, so that has no lineage to pass on. */
  private SortedTree<T> successor(Object[] elements) {
    return size() == 0
        ? new SortedTree<>(true, elements)
        : new SortedTree<>(true, elements, lineage());
  }

  SortedTree<T> without(T element, Comparator<? super T> order) {
    SortedTree<T> root = remove(other -> order.compare(other, element));
    while (!root.isLeaf() && root.slots.length == 1) {
      root = root.child(0);
    }
    return root.size() == 0 ? empty() : root;
  }

  private SortedTree<T> remove(ToIntFunction<T> probe) {
    int slot = floor(probe);
    if (slot < 0) {
      return this;
    }
    if (isLeaf()) {
      return isTarget(slot, probe) ? successor(splice(slot, 1, EMPTY.slots)) : this;
    }
    SortedTree<T> child = child(slot).remove(probe);
    Object[] children = child.size() == 0 ? EMPTY.slots : new Object[] {child};
    return new SortedTree<T>(false, splice(slot, 1, children)).merged(slot).merged(slot - 1);
  }

  /** This branch with a child and the next as one, if they fill no more than a node together. */
  private SortedTree<T> merged(int slot) {
    if (slot < 0 || slot + 1 >= slots.length) {
      return this;
    }
    SortedTree<T> left = child(slot);
    Object[] right = child(slot + 1).slots;
    if (left.slots.length + right.length > WIDTH) {
      return this;
    }
    Object[] both = {new SortedTree<T>(left.isLeaf(), left.splice(left.slots.length, 0, right))};
    return new SortedTree<>(false, splice(slot, 2, both), size());
  }

  @Override
  public Iterator<T> iterator() {
    return iterator(0, size());
  }

  /** The elements from one position up to another. */
  Iterator<T> iterator(int from, int to) {
    Leaves<T> leaves = new Leaves<>(this, from, to);
    return new Iterator<>() {
      private int slot;

      @Override
      public boolean hasNext() {
        return slot < leaves.end || leaves.hasNext();
      }

      @Override
      public T next() {
        if (slot == leaves.end) {
          leaves.advance();
          slot = leaves.start;
        }
        return leaves.leaf.element(slot++);
      }
    };
  }

  /** Goes through the leaves that hold the elements from one position up to another. */
  static final class Leaves<T> {
    private final SortedTree<T> root;
    private final int to;
    private int position;
    private SortedTree<T> parent = empty();
    private int nextChild;

    /** The present leaf, and the part of it that lies between the positions. */
    SortedTree<T> leaf = empty();

    int start;
    int end;

    Leaves(SortedTree<T> root, int from, int to) {
      this.root = root;
      this.position = from;
      this.to = to;
    }

    boolean hasNext() {
      return position < to;
    }

    void advance() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      if (nextChild < parent.slots.length) {
        leaf = parent.child(nextChild++);
        start = 0;
      } else {
        descend();
      }
      end = Math.min(leaf.size(), start + to - position);
      position += end - start;
    }

    private void descend() {
      for (leaf = root, start = position; !leaf.isLeaf(); leaf = parent.child(nextChild++)) {
        parent = leaf;
        for (nextChild = 0; start >= parent.child(nextChild).size(); nextChild++) {
          start -= parent.child(nextChild).size();
        }
      }
    }
  }

  /** The last slot that does not begin after the probe's target, or -1. */
  private int floor(ToIntFunction<T> probe) {
    int low = 0;
    int high = slots.length;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (probe.applyAsInt(first(middle)) <= 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low - 1;
  }

  private boolean isTarget(int slot, ToIntFunction<T> probe) {
    return slot >= 0 && probe.applyAsInt(element(slot)) == 0;
  }

  @SuppressWarnings("unchecked")
  private T first(int slot) {
    if (isLeaf()) {
      return element(slot);
    }
    SortedTree<T> child = child(slot);
    return child.first == null ? child.element(0) : (T) child.first;
  }

  private Object[] halves() {
    int half = slots.length / 2;
    return new Object[] {
      new SortedTree<T>(isLeaf(), Arrays.copyOfRange(slots, 0, half)),
      new SortedTree<T>(isLeaf(), Arrays.copyOfRange(slots, half, slots.length))
    };
  }

  private Object[] splice(int at, int removed, Object[] added) {
    Object[] spliced = Arrays.copyOf(slots, slots.length - removed + added.length);
    System.arraycopy(added, 0, spliced, at, added.length);
    System.arraycopy(slots, at + removed, spliced, at + added.length, slots.length - at - removed);
    return spliced;
  }

  /** For a leaf. */
  @SuppressWarnings("unchecked")
  T element(int slot) {
    return (T) slots[slot];
  }

  @SuppressWarnings("unchecked")
  private SortedTree<T> child(int slot) {
    return (SortedTree<T>) slots[slot];
  }
}
