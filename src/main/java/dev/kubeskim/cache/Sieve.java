package dev.kubeskim.cache;

import dev.kubeskim.json.Cell;
import dev.kubeskim.selector.Condition;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;

/** Tests a condition on whole batches, once for each common value. It is for one thread. */
final class Sieve implements FieldColumn.Visitor<Cell> {
  /** The work of one test, which may have to parse a time or a quantity. */
  private static final int TEST = 32 * Allowance.STEP;

  private static final int MAX_REMEMBERED = 256;
  private static final int MAX_REMEMBERED_BYTES = 64;

  private final Condition condition;
  private final FieldColumn<Cell> column;
  private final Allowance allowance;

  /** Weak, since a slow reader keeps its sieves for long, and nothing counts these. */
  private WeakReference<Map<Cell, Boolean>> verdicts = new WeakReference<>(null);

  private int passed;

  Sieve(Condition condition, FieldColumn<Cell> column, Allowance allowance) {
    this.condition = condition;
    this.column = column;
    this.allowance = allowance;
  }

  Batch sift(Batch batch) {
    passed = 0;
    column.visit(batch, this);
    return batch.only(passed);
  }

  @Override
  public void visit(Cell cell, int slots) {
    passed |= holds(cell) ? slots : 0;
  }

  private boolean holds(Cell cell) {
    Map<Cell, Boolean> known = verdicts.get();
    if (known == null) {
      known = new HashMap<>();
      verdicts = new WeakReference<>(known);
    }
    Boolean verdict = known.get(cell);
    if (verdict != null) {
      return verdict;
    }
    allowance.spend(TEST + (long) Allowance.LOOKUP_EFFORT * cell.length());
    boolean holds = condition.holds(cell.scalars());
    if (cell.length() <= MAX_REMEMBERED_BYTES && known.size() < MAX_REMEMBERED) {
      known.put(cell, holds);
    }
    return holds;
  }
}
