package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Fingerprint;
import java.util.HashMap;
import java.util.Map;

/**
 * The total size of the distinct things in a stream, in bounded memory. It is exact for a few
 * thousand. Past that it keeps those whose hash ends in more and more zeros, and scales their sum
 * up, which is right to a few percent.
 */
final class DistinctSum {
  private static final int MOST = 4096;

  private final Map<Long, Long> sample = new HashMap<>();
  private int zeros;

  void add(String identity, long size) {
    long hash = Fingerprint.of(identity.getBytes(UTF_8));
    if (isSampled(hash)) {
      sample.put(hash, size);
    }
    while (sample.size() > MOST) {
      zeros++;
      sample.keySet().removeIf(each -> !isSampled(each));
    }
  }

  private boolean isSampled(long hash) {
    return Long.numberOfTrailingZeros(hash) >= zeros;
  }

  long sum() {
    return sample.values().stream().mapToLong(Long::longValue).sum() << zeros;
  }
}
