package dev.kubeskim.encode;

/** What an {@link Encoder} makes of one object or row, in a form that can be sent many times. */
public interface Item {
  /** The bytes to send now. They may be shared, so none may be changed. */
  byte[] bytes();

  /** A hash of the item, apart from its object's version. Only an ETag needs it. */
  long fingerprint();

  /** About how much heap it takes. */
  int heapBytes();

  /** An item that time does not change. */
  @SuppressWarnings("ArrayRecordComponent")
  record Fixed(byte[] bytes, long fingerprint) implements Item {
    private static final int OWN_BYTES = 48;

    @Override
    public int heapBytes() {
      return OWN_BYTES + bytes.length;
    }
  }
}
