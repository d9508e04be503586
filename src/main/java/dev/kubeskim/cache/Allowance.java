package dev.kubeskim.cache;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Counts a query's work while it is tried on an event loop, and stops it if that turns out to be
 * too much. The unit is the work of copying one byte, about a quarter of a nanosecond.
 */
public final class Allowance {
  /** The work of reading one field of an object, for each of the object's bytes. */
  public static final int LOOKUP_EFFORT = 8;

  /** The work of a step that reads no JSON, such as a look into a hash table. */
  public static final int STEP = 128;

  private static final class Exhausted extends RuntimeException {
    Exhausted() {
      super(null, null, false, false);
    }
  }

  private boolean limited;
  private long left;

  /** The task's result, or null if it would take more than so much. At other times all is free. */
  public <T> @Nullable T attempt(long most, Supplier<T> task) {
    limited = true;
    left = most;
    try {
      return task.get();
    } catch (Exhausted e) {
      return null;
    } finally {
      limited = false;
    }
  }

  public boolean isLimited() {
    return limited;
  }

  /** To be called before the work is done. */
  public void spend(long work) {
    if (limited) {
      left -= work;
      if (left < 0) {
        throw new Exhausted();
      }
    }
  }
}
