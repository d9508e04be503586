package dev.kubeskim.meta;

/** The kinds of watch event. */
public enum EventType {
  ADDED,
  MODIFIED,
  DELETED,
  BOOKMARK,
  ERROR
}
