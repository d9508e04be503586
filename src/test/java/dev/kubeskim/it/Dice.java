package dev.kubeskim.it;

import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Seeded choices for generated input. */
final class Dice {
  private final Random random;

  Dice(long seed) {
    random = new Random(seed);
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean oneIn(int chances) {
    return below(chances) == 0;
  }

  <T> T any(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  /** From one to {@code most} parts, joined. */
  String several(int most, String separator, Supplier<String> part) {
    return Stream.generate(part).limit(1 + below(most)).collect(Collectors.joining(separator));
  }

  /** The text with a few characters, or none, replaced by the insertion. */
  String splice(String text, String insertion) {
    int start = below(text.length() + 1);
    int end = Math.min(text.length(), start + below(3));
    return text.substring(0, start) + insertion + text.substring(end);
  }
}
