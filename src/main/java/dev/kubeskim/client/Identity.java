package dev.kubeskim.client;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a request needs to be ours.
 *
 * @param tls null for a plain-HTTP server; the same object until a certificate changes
 * @param expiry null if it was read from files, and so has no known end
 */
record Identity(Map<String, List<String>> headers, @Nullable Tls tls, @Nullable Instant expiry) {
  @Override
  public String toString() {
    return "identity";
  }
}
