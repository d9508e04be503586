package dev.kubeskim.selector;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The operator of a comparison. One that begins with another comes before it. */
public enum Sign {
  AT_MOST("<=", -1, 0),
  AT_LEAST(">=", 0, 1),
  LESS("<", -1, -1),
  GREATER(">", 1, 1);

  final String symbol;
  private final int lowest;
  private final int highest;

  Sign(String symbol, int lowest, int highest) {
    this.symbol = symbol;
    this.lowest = lowest;
    this.highest = highest;
  }

  /** A null stands for a value of another kind, which is neither less nor greater. */
  <T extends Comparable<T>> boolean holdsForAny(Stream<@Nullable T> values, T bound) {
    return values.anyMatch(value -> value != null && accepts(value.compareTo(bound)));
  }

  private boolean accepts(int order) {
    return lowest <= Integer.signum(order) && Integer.signum(order) <= highest;
  }

  /** The results of {@code compareTo} that it accepts, as {@code continue} tokens have them. */
  @Override
  public String toString() {
    return lowest == highest ? Integer.toString(lowest) : lowest + ".." + highest;
  }
}
