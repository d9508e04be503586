package dev.kubeskim.cache;

import dev.kubeskim.json.Cell;
import dev.kubeskim.selector.Condition;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Tests a condition on whole batches, once for each common value. It is for one thread. */
final class Sieve implements FieldColumn.Visitor<Cell> {
  /** The work of one test, which may have to parse a time or a quantity. */
  private static final int TEST = 32 * Allowance.STEP;

  private static final int MAX_REMEMBERED_BYTES = 64;

  private final Condition condition;
  private final FieldColumn<Cell> column;
  private final Allowance allowance;

  /** Values that were tested lately, with a bit for each that passed. */
  private final @Nullable Cell[] tested = new Cell[Integer.SIZE];

  private int verdicts;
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
    int place = Math.floorMod(cell.hashCode(), tested.length);
    if (Objects.equals(cell, tested[place])) {
      return (verdicts & (1 << place)) != 0;
    }
    allowance.spend(TEST + (long) Allowance.LOOKUP_EFFORT * cell.length());
    boolean holds = condition.holds(cell.scalars());
    if (cell.length() <= MAX_REMEMBERED_BYTES) {
      tested[place] = cell;
      verdicts = holds ? verdicts | (1 << place) : verdicts & ~(1 << place);
    }
    return holds;
  }
}
