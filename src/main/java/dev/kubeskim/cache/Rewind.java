package dev.kubeskim.cache;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import dev.kubeskim.meta.ObjectKey;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Recovers what some process once held, by undoing logged changes, newest first.
 *
 * <p>A version does not prove a content. A restored etcd uses its numbers again, a namespace joins
 * with no new version, and under {@code skip-unchanged} a relist replaces objects with no entry.
 * Nor does a content have one version: two processes that list a quiet resource get different ones.
 * So the version only says how far back to look, and a checksum says when the content is found.
 */
public final class Rewind {
  /**
   * The content that was looked for.
   *
   * @param views the present views with other snapshots, which are of the past only in the reach
   * @param ownBytes about how much heap they keep alive beyond the present views
   */
  public record Result(List<View> views, long ownBytes) {}

  /** What a key has now, and what it had before the changes that are undone so far. */
  private record Undone(@Nullable StoredObject present, @Nullable StoredObject past) {}

  private final View view;
  private final Reach reach;
  private final Map<ObjectKey, Undone> undone = new HashMap<>();
  private long position;

  /** The newest entry that is not yet undone, or null if the log has no more. */
  private @Nullable Change last;

  private Rewind(View view, Reach reach) {
    this.view = view;
    this.reach = reach;
    moveTo(view.position());
  }

  /** About the most entries that {@link #to} undoes for this version. */
  public static long entriesFor(List<View> views, long version) {
    return views.stream()
        .mapToLong(
            view -> view.position() - view.log().firstUnknownAt(version - 1, view.position()))
        .sum();
  }

  /**
   * Finds the content with this {@link Reach#checksum}, or null if the logs do not lead to it. The
   * changes of several stores are undone in the order of their versions.
   */
  public static @Nullable Result to(List<View> views, Reach reach, long version, long checksum) {
    List<Rewind> stores = views.stream().map(view -> new Rewind(view, reach)).toList();
    Queue<Rewind> newestFirst = new PriorityQueue<>(comparingLong(Rewind::lastVersion).reversed());
    newestFirst.addAll(stores);
    for (long sum = reach.checksum(views); sum != checksum; ) {
      Rewind newest = newestFirst.remove();
      if (newest.lastVersion() < version) {
        return null;
      }
      sum += newest.stepBack();
      newestFirst.add(newest);
    }
    return new Result(
        stores.stream().map(Rewind::pastView).toList(),
        stores.stream().mapToLong(Rewind::ownBytes).sum());
  }

  private void moveTo(long next) {
    position = next;
    last = position == 0 ? null : view.log().get(position - 1);
  }

  private long lastVersion() {
    return last == null ? Long.MIN_VALUE : last.version();
  }

  /** Undoes one write or one whole relist, and gives what that adds to the checksum. */
  private long stepBack() {
    long growth = 0;
    do {
      Interruption.check();
      growth += undo(requireNonNull(last));
      moveTo(position - 1);
    } while (last != null && last.relisted() && !last.endsRelist());
    return growth;
  }

  private long undo(Change change) {
    StoredObject object = change.next() != null ? change.next() : change.previous();
    if (object == null || !reach.contains(object)) {
      return 0;
    }
    Undone soFar = undone.get(object.key());
    if (soFar == null) {
      // Not the entry's own new object, which a relist may have replaced with no entry.
      StoredObject present = view.snapshot().get(object.namespace(), object.name());
      soFar = new Undone(present, present);
    }
    undone.put(object.key(), new Undone(soFar.present(), change.previous()));
    return checksumOf(change.previous()) - checksumOf(soFar.past());
  }

  private static long checksumOf(@Nullable StoredObject object) {
    return object == null ? 0 : object.checksum();
  }

  /** It makes one write for each key, however often that has changed. */
  private View pastView() {
    Snapshot snapshot = view.snapshot();
    for (Undone key : undone.values()) {
      Interruption.check();
      if (key.present() != null || key.past() != null) {
        snapshot = new Snapshot(snapshot, key.present(), key.past());
      }
    }
    return view.with(snapshot);
  }

  /** The past objects, and the copied paths, which are at most about all of the trees. */
  private long ownBytes() {
    long allButJson = view.snapshot().heapBytes() - view.snapshot().bytes();
    long bytes = Math.min((long) undone.size() * Store.COPIED_BYTES, allButJson);
    for (Undone key : undone.values()) {
      bytes += ChangeLog.weight(key.past(), key.present());
    }
    return bytes;
  }
}
