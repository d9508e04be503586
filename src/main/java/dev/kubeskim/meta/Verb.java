package dev.kubeskim.meta;

import java.util.Locale;

/** What a request does, in the words of RBAC and of the metrics. */
public enum Verb {
  GET,
  LIST,
  WATCH,
  OTHER;

  private final String word = name().toLowerCase(Locale.ROOT);

  @Override
  public String toString() {
    return word;
  }
}
