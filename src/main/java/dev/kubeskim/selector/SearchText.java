package dev.kubeskim.selector;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A text to look for in any letter case. The JDK's searches may read each character once for each
 * of the text's, which on a long value would stall an event loop. This one is Knuth, Morris and
 * Pratt's, and reads it once.
 */
public final class SearchText {
  private final int[] folded;

  /** For each beginning of the text, the length of the longest shorter one that it ends with. */
  private final int[] fallback;

  SearchText(String text) {
    this.folded = text.codePoints().map(SearchText::fold).toArray();
    this.fallback = new int[folded.length];
    for (int i = 1; i < folded.length; i++) {
      fallback[i] = advance(fallback[i - 1], folded[i]);
    }
  }

  private static int fold(int codePoint) {
    return Character.toLowerCase(Character.toUpperCase(codePoint));
  }

  boolean isIn(String value) {
    int matched = 0;
    for (int at = 0; at < value.length() && matched < folded.length; ) {
      int next = value.codePointAt(at);
      matched = advance(matched, fold(next));
      at += Character.charCount(next);
    }
    return matched == folded.length;
  }

  private int advance(int matched, int next) {
    int length = matched;
    while (length > 0 && folded[length] != next) {
      length = fallback[length - 1];
    }
    return folded[length] == next ? length + 1 : 0;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SearchText text && Arrays.equals(folded, text.folded);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(folded);
  }

  @Override
  public String toString() {
    return new String(folded, 0, folded.length);
  }
}
