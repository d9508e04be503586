package dev.kubeskim.api;

import org.jspecify.annotations.Nullable;

/**
 * A checked request: the question, and when and how it is to be answered. Numbers that the request
 * does not give are zero.
 *
 * @param version the requested {@code resourceVersion}
 * @param watch null unless this is a watch
 */
record Query(
    Question question,
    long version,
    boolean exactVersion,
    String continueToken,
    long maxStalenessSeconds,
    long waitSeconds,
    boolean pretty,
    @Nullable Watch watch) {

  /**
   * How a watch stream begins and ends.
   *
   * @param initialEvents whether the present objects come first
   * @param initialEventsEnd whether a bookmark follows them
   */
  record Watch(
      boolean initialEvents, boolean initialEventsEnd, boolean bookmarks, long timeoutSeconds) {}
}
