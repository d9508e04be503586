package dev.kubeskim.api;

import dev.kubeskim.auth.Action;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The parsed form of short URLs that clients keep asking for. A URL has one slot, which the latest
 * takes. Entries are immutable, so event loops share the slots with no lock.
 */
final class RecentRequests {
  private static final int SLOTS = 256;
  private static final int MAX_LENGTH = 512;

  /** All that follows from a request's URL and {@code Accept} header alone. */
  record Parsed(
      String url,
      @Nullable String accept,
      Target target,
      Verb verb,
      Action action,
      Query query,
      List<String> warnings) {}

  private final @Nullable Parsed[] slots = new Parsed[SLOTS];
  private final Repeats repeats = new Repeats();

  @Nullable Parsed get(String url, @Nullable String accept) {
    Parsed known = slots[slot(url)];
    return known != null && known.url().equals(url) && Objects.equals(known.accept(), accept)
        ? known
        : null;
  }

  void offer(Parsed request) {
    String url = request.url();
    int length = url.length() + (request.accept() == null ? 0 : request.accept().length());
    if (length <= MAX_LENGTH && repeats.isRepeat(url.hashCode())) {
      slots[slot(url)] = request;
    }
  }

  private static int slot(String url) {
    return Math.floorMod(url.hashCode(), SLOTS);
  }
}
