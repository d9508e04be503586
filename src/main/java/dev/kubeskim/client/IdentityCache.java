package dev.kubeskim.client;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one identity for all requests, until it expires or is rejected. However many requests then
 * need the next, it is fetched once. No method blocks.
 *
 * <p>The clock is the wall's, because a token goes on expiring while a laptop sleeps.
 */
final class IdentityCache {
  private static final Logger LOG = Logger.getLogger(IdentityCache.class);

  /** How long files are believed. client-go reads a token file as often. */
  static final Duration REREAD_AFTER = Duration.ofMinutes(1);

  /** How long a fetch stands if it failed or did no good. It doubles while that goes on. */
  static final Duration FIRST_PAUSE = Duration.ofSeconds(1);

  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(16);

  private final Supplier<Identity> source;
  private final Executor executor;
  private final InstantSource clock;

  private @Nullable CompletableFuture<Identity> fetch;
  private @Nullable Identity usable;
  private Instant goodUntil = Instant.MIN;
  private Instant pausedUntil = Instant.MIN;
  private Duration pause = Duration.ZERO;

  /** The source may block, and is called only by the executor. */
  IdentityCache(Supplier<Identity> source, Executor executor, InstantSource clock) {
    this.source = source;
    this.executor = executor;
    this.clock = clock;
  }

  synchronized CompletableFuture<Identity> get() {
    Instant now = clock.instant();
    if (fetch == null
        || (fetch.isDone() && !now.isBefore(goodUntil) && !now.isBefore(pausedUntil))) {
      fetch = CompletableFuture.supplyAsync(this::fetchNow, executor);
    }
    return fetch;
  }

  /** Learns from a request that got a reply with this status, or else failed. */
  void report(Identity identity, int status, @Nullable Throwable failure) {
    if (failure == null && status != 401) {
      accepted(identity);
    } else if (failure == null
        || RequestFailure.of(failure).kind() == RequestFailure.Kind.LASTING) {
      // After a failed handshake, a renewed authority or certificate may be what mends it.
      rejected(identity);
    }
  }

  /** The server took this identity, so a later rejection is news. */
  synchronized void accepted(Identity identity) {
    if (identity.equals(usable) && clock.instant().isBefore(goodUntil)) {
      pause = Duration.ZERO;
      pausedUntil = Instant.MIN;
    }
  }

  /** The server did not take this identity. That says nothing about a newer one. */
  synchronized void rejected(Identity identity) {
    if (identity.equals(usable)) {
      usable = null;
      goodUntil = Instant.MIN;
    }
  }

  private Identity fetchNow() {
    try {
      return keep(source.get());
    } catch (RuntimeException e) {
      return survive(e);
    }
  }

  private synchronized Identity keep(Identity identity) {
    usable = identity;
    goodUntil = requireNonNullElse(identity.expiry(), clock.instant().plus(REREAD_AFTER));
    // Unlike a plugin, files cost next to nothing to read again.
    pause = isFromFiles(identity) ? Duration.ZERO : pause;
    beginPause();
    return identity;
  }

  /** Files may be caught half renewed, and what they held before has not been rejected. */
  private synchronized Identity survive(RuntimeException failure) {
    beginPause();
    if (usable == null || !isFromFiles(usable)) {
      throw failure;
    }
    LOG.warnf("%s; the earlier credentials stay in use", failure.getMessage());
    goodUntil = clock.instant().plus(REREAD_AFTER);
    return usable;
  }

  /** Only what a plugin or an issuer gave has an expiry. */
  private static boolean isFromFiles(Identity identity) {
    return identity.expiry() == null;
  }

  private void beginPause() {
    Duration doubled = pause.isZero() ? FIRST_PAUSE : pause.multipliedBy(2);
    pause = doubled.compareTo(LONGEST_PAUSE) < 0 ? doubled : LONGEST_PAUSE;
    pausedUntil = clock.instant().plus(pause);
  }
}
