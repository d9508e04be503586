package dev.kubeskim.memory;

/** Memory that counts against a share of the {@link MemoryBudget} until it is released. */
public interface Reservation {
  /** Must be called exactly once. */
  void release();

  default Reservation and(Reservation other) {
    return () -> {
      release();
      other.release();
    };
  }
}
