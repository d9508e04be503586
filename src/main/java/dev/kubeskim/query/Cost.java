package dev.kubeskim.query;

import static dev.kubeskim.cache.Allowance.LOOKUP_EFFORT;

import dev.kubeskim.cache.Allowance;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.encode.Encoder;
import dev.kubeskim.json.Document;
import dev.kubeskim.request.Query;
import dev.kubeskim.selector.FieldSelector;

/**
 * How much work a query may take, in stored bytes to read times the effort for each. The limit of
 * each class is eight times that of the one before.
 */
public enum Cost {
  /** About a millisecond, which is all that one step of a request may spend on an event loop. */
  TRIVIAL(4L << 20),
  LOW(32L << 20),
  MEDIUM(256L << 20),
  HIGH(2048L << 20),
  HIGHEST(Long.MAX_VALUE);

  /** About the work of undoing one change, which copies a path in each of a snapshot's trees. */
  private static final long UNDO_WORK = 32 << 10;

  private final long most;

  Cost(long most) {
    this.most = most;
  }

  /** The next dearer class. There is none after the highest, whose limit nothing exceeds. */
  public Cost next() {
    return of(most + 1);
  }

  long most() {
    return most;
  }

  /** The effort that the query takes for each candidate. */
  static int effort(Query query, Encoder encoder) {
    FieldSelector fields = query.filter().fields();
    int selecting =
        query.filter().labels().requirements().size() / 4
            + LOOKUP_EFFORT * fields.conditions().size();
    // A result's lifetime takes a selection of its own. Groups are sorted by all of their keys.
    return (fields.dependsOnTime() ? 3 : 1) * selecting
        + 2 * LOOKUP_EFFORT * query.sortBy().size()
        + encoder.effort();
  }

  /** The cost of testing every candidate, and of encoding up to so many of them. */
  static Cost of(Query query, Encoder encoder, Selection selection, long encoded) {
    int effort = effort(query, encoder);
    if (selection.readsAtMost(TRIVIAL.most / effort)) {
      return TRIVIAL;
    }
    long candidates = selection.candidates();
    long efforts =
        candidates * (effort - encoder.effort()) + Math.min(candidates, encoded) * encoder.effort();
    return of(Math.max(TRIVIAL.most + 1, efforts * selection.typicalBytes()));
  }

  /** The work of giving one row its place among some hundreds. */
  static long ofSorting(Query query, Document row) {
    return query.sortBy().size() * (16L * Allowance.STEP + 2L * LOOKUP_EFFORT * row.json().length);
  }

  /** It is never trivial, since indexes may have each object read, and their size is not known. */
  static Cost ofUndoing(long changes) {
    return of(Math.max(TRIVIAL.most + 1, changes * UNDO_WORK));
  }

  static Cost of(long work) {
    Cost[] costs = values();
    int i = 0;
    while (work > costs[i].most) {
      i++;
    }
    return costs[i];
  }
}
