package dev.kubeskim.cache;

/**
 * Some neighbouring objects: those in a set of a leaf's slots, which has a bit for each. Slots are
 * in key order.
 */
public final class Batch {
  final SortedTree<StoredObject> leaf;
  private final int slots;
  private final int resource;

  Batch(SortedTree<StoredObject> leaf, int slots, int resource) {
    this.leaf = leaf;
    this.slots = slots;
    this.resource = resource;
  }

  /** The lowest slot of a set that is not empty. */
  public static int first(int slots) {
    return Integer.numberOfTrailingZeros(slots);
  }

  /** The set without its lowest slot. */
  public static int rest(int slots) {
    return slots & (slots - 1);
  }

  public int slots() {
    return slots;
  }

  public int size() {
    return Integer.bitCount(slots);
  }

  /** Its resource's place among those of the selection. */
  public int resource() {
    return resource;
  }

  public StoredObject object(int slot) {
    return leaf.element(slot);
  }

  /** In key order. Read in one short loop, they come from memory together and not one by one. */
  StoredObject[] objects() {
    StoredObject[] objects = new StoredObject[size()];
    for (int i = 0, left = slots; left != 0; left = rest(left)) {
      objects[i++] = object(first(left));
    }
    return objects;
  }

  /** The objects in these of its slots. */
  public Batch only(int some) {
    return some == slots ? this : new Batch(leaf, some, resource);
  }
}
