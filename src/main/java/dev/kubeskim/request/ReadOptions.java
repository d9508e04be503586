package dev.kubeskim.request;

import org.jspecify.annotations.Nullable;

/**
 * A read's checked parameters: the query, and when and how to answer it. Numbers that the request
 * does not give are zero.
 *
 * @param resources null unless the list is over several
 * @param version the requested {@code resourceVersion}
 * @param watch null unless this is a watch
 */
public record ReadOptions(
    Query query,
    @Nullable ResourceSet resources,
    boolean allowedOnly,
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
   * @param fromInterim whether it would resume from an {@link dev.kubeskim.meta.InterimVersion}
   */
  public record Watch(
      boolean initialEvents,
      boolean initialEventsEnd,
      boolean fromInterim,
      boolean bookmarks,
      long timeoutSeconds) {}
}
