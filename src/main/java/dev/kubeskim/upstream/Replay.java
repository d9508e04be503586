package dev.kubeskim.upstream;

import dev.kubeskim.cache.Coverage;
import dev.kubeskim.cache.Snapshot;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ObjectKey;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The stretch from a store's last write up to its version, which a resumed watch goes over again.
 * The store saw nothing happen there. If etcd was restored to a point in that stretch, the store
 * has lost no write, but would miss the new ones that took those versions.
 */
final class Replay {
  private static final int MAX_UNKNOWN = 1000;
  private static final Pattern TOO_OLD =
      Pattern.compile("too old resource version: \\d+ \\((\\d{1,18})\\)");

  private final Snapshot snapshot;
  private final Coverage coverage;
  private final long end;

  /** Objects that the store lacks. That is right if each was deleted before the store's list. */
  private final Set<ObjectKey> unknown = new HashSet<>();

  private long from;

  Replay(View view, long lastWrite) {
    this.snapshot = view.snapshot();
    this.coverage = view.coverage();
    this.end = view.version();
    this.from = Math.min(lastWrite, end);
  }

  /** The version to watch from. */
  long from() {
    return from;
  }

  /** After a 410, moves on to the oldest version that the watch cache has. False if at the end. */
  boolean skipExpired(UpstreamException expired) {
    if (from == end) {
      return false;
    }
    Matcher message = TOO_OLD.matcher(expired.getMessage());
    long oldest = message.find() ? Long.parseLong(message.group(1)) : end;
    from = oldest > from ? Math.min(oldest, end) : end;
    unknown.clear();
    return true;
  }

  /** Checks an event of the stretch. Returns false for one that comes after it. */
  boolean takes(EventType event, long version, ObjectKey key) throws UpstreamException {
    if (event == EventType.BOOKMARK || !coverage.isComplete(key.namespace(), end)) {
      from = Math.max(from, Math.min(version, end));
      return version < end;
    }
    boolean isHeld = snapshot.get(key.namespace(), key.name()) != null;
    // Another kube-skim gives the deletes of a relist the version that they follow.
    if (version > end || from == end || (version == end && isHeld && event == EventType.DELETED)) {
      return false;
    }
    if (isHeld) {
      throw missed();
    }
    if (event == EventType.DELETED) {
      unknown.remove(key);
    } else if (unknown.add(key) && unknown.size() > MAX_UNKNOWN) {
      throw UpstreamException.unsure("too much happened before version " + end + " to check it");
    }
    from = Math.max(from, version);
    return true;
  }

  /** The watch has passed the stretch, or has nothing more to say of it. */
  void finish() throws UpstreamException {
    if (!unknown.isEmpty()) {
      throw missed();
    }
  }

  private UpstreamException missed() {
    return UpstreamException.restored("the apiserver has a change that we lack at version " + end);
  }
}
