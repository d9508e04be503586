package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.encode.WatchEncoder;
import dev.kubeskim.encode.WatchEvent;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.InterimVersion;
import org.jspecify.annotations.Nullable;

/**
 * One watcher's way through the difference that a relist logged. It holds only positions.
 *
 * <p>The client may be cut off after any event, and resume from that event's version on a replica
 * that had no gap, or another. So what the watcher loses comes first, at the version before the
 * gap. The new and changed objects follow in the order of their own versions. All that the client
 * still lacks is then a write above its resume point, which the other replica will send.
 *
 * <p>That fails for a watcher that skips unchanged events. An object changes visibly at 11 and
 * invisibly at 13, and the client resumes from another object's 12: it would never get the first
 * change. So such a watcher's events have an {@link InterimVersion}, from which no replica resumes.
 */
final class DifferenceCursor {
  /** Each pass reads the difference from its start. */
  private enum Pass {
    /** Finds the last event of each kind, and yields none. */
    SURVEY,
    LOSSES,
    WRITES,
    DONE
  }

  private static final long NONE = -1;

  private final WatchEncoder events;
  private final long start;
  private Pass pass = Pass.SURVEY;
  private long position;
  private long lastLoss = NONE;
  private long lastWrite = NONE;

  DifferenceCursor(WatchEncoder events, long start) {
    this.events = events;
    this.start = start;
    this.position = start;
  }

  /** The entry that the next step needs; once done, the first entry after the difference. */
  long position() {
    return position;
  }

  boolean isDone() {
    return pass == Pass.DONE;
  }

  /** Takes the entry at {@link #position}, and gives the event that is due for it now, if any. */
  @Nullable WatchEvent step(Change change) {
    position++;
    if (change.endsRelist()) {
      pass = nextPass();
      position = isDone() ? position : start;
      return null;
    }
    return switch (pass) {
      case SURVEY -> {
        survey(change);
        yield null;
      }
      case LOSSES -> events.loses(change) ? loss(change) : null;
      case WRITES -> write(change);
      case DONE -> throw new IllegalStateException("past the end of the difference");
    };
  }

  private Pass nextPass() {
    if (pass == Pass.SURVEY && lastLoss != NONE) {
      return Pass.LOSSES;
    }
    return pass != Pass.WRITES && lastWrite != NONE ? Pass.WRITES : Pass.DONE;
  }

  private void survey(Change change) {
    EventType type = events.typeOf(change);
    if (type == EventType.DELETED) {
      lastLoss = change.position();
    } else if (type != null) {
      lastWrite = change.position();
    }
  }

  private WatchEvent loss(Change change) {
    StoredObject lost = requireNonNull(change.previous());
    if (lastWrite == NONE && change.position() == lastLoss) {
      return events.stamped(EventType.DELETED, lost, Long.toString(change.version()));
    }
    long from = change.from();
    String version = events.marksDifferences() ? InterimVersion.of(from) : Long.toString(from);
    return events.stamped(EventType.DELETED, lost, version);
  }

  private @Nullable WatchEvent write(Change change) {
    EventType type = events.typeOf(change);
    if (type == null || type == EventType.DELETED) {
      return null;
    }
    StoredObject object = requireNonNull(change.next());
    long version = object.version();
    boolean interim =
        events.marksDifferences() && (change.position() < lastWrite || version < change.version());
    return interim
        ? events.stamped(type, object, InterimVersion.of(version))
        : events.event(type, object.json());
  }
}
