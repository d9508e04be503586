package dev.kubeskim.encode;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.List;

/** What an {@link Encoder} makes of one object or row, in a form that can be sent many times. */
public interface Item {
  /** Adds the bytes to send now, which may be shared, and says how many they are. */
  @CanIgnoreReturnValue
  int addTo(List<byte[]> pieces);

  /** The same bytes in one piece. */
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
    public int addTo(List<byte[]> pieces) {
      pieces.add(bytes);
      return bytes.length;
    }

    @Override
    public int heapBytes() {
      return OWN_BYTES + bytes.length;
    }
  }
}
