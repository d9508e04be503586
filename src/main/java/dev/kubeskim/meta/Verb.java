package dev.kubeskim.meta;

import java.util.Locale;

/** What a request does, in the words of RBAC and of the metrics. */
public enum Verb {
  GET,
  LIST,
  WATCH,
  CREATE,
  UPDATE,
  PATCH,
  DELETE,
  DELETECOLLECTION,
  OTHER;

  private final String word = name().toLowerCase(Locale.ROOT);

  public boolean isRead() {
    return this == GET || this == LIST || this == WATCH;
  }

  @Override
  public String toString() {
    return word;
  }
}
