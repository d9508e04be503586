package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

/** A write was refused for want of memory, and was not made. See {@link Shortage}. */
public final class OverBudgetException extends RuntimeException {
  OverBudgetException(String reason) {
    super(reason);
  }

  public String reason() {
    return requireNonNull(getMessage());
  }
}
