package dev.kubeskim.cache;

/**
 * A watcher that is woken only for the writes that it may select. It remembers where in the change
 * log those are, so that the watcher need not read the others, and loses nothing when the log drops
 * them.
 */
public final class Subscription {
  private static final long NONE = Long.MAX_VALUE;

  final Runnable listener;
  private final Publisher publisher;
  private final Filter filter;

  /** What every object that it selects has, and it is indexed by. */
  final Term trigger;

  // Every entry that may concern the watcher, and that it has not passed, is from first to last.
  private long first = NONE;
  private long last = -1;

  Subscription(Publisher publisher, Runnable listener, Filter filter, Term trigger) {
    this.trigger = trigger;
    this.publisher = publisher;
    this.listener = listener;
    this.filter = filter;
  }

  /** Its watcher must read no further, since no later write is marked. */
  public void cancel() {
    publisher.unsubscribe(this);
  }

  /**
   * The writer asks this, so it leaves the field selector, which reads the JSON, to the watcher.
   */
  boolean maySelect(StoredObject object) {
    return filter.matchesApartFromFields(object);
  }

  /** Notes entries that may concern it. The writer does so before any view has them. */
  synchronized void mark(long from, long to) {
    if (from <= to) {
      first = Math.min(first, from);
      last = Math.max(last, to);
    }
  }

  /**
   * The next position from which the watcher must read, or {@code end} if there is none before it.
   *
   * @param position that of the first entry that the watcher has not dealt with
   * @param end the position of a view that was taken before this call
   */
  public synchronized long next(long position, long end) {
    if (last < position) {
      first = NONE;
    }
    return Math.max(position, Math.min(first, end));
  }
}
