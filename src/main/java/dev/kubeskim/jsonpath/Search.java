package dev.kubeskim.jsonpath;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.json.Outline;
import java.util.List;

/**
 * One path's run over one object. Each {@code ..} or union can multiply the values found, so the
 * work is limited, in proportion to the object's size.
 */
final class Search {
  private static final int BASE_WORK = 20_000;
  private static final int WORK_PER_BYTE = 8;

  /** Unlike a {@link Failure}, this ends the search wherever it is thrown. */
  static final class OverLimit extends RuntimeException {
    OverLimit() {
      super(null, null, false, false);
    }
  }

  private final Outline object;
  private final long limit;
  private long spent;

  Search(Outline object) {
    this.object = object;
    this.limit = object.steps() + BASE_WORK + (long) WORK_PER_BYTE * object.length();
  }

  Outline object() {
    return object;
  }

  Values none() {
    return new Values(object);
  }

  Values only(Value value) {
    Values values = none();
    values.append(value);
    return values;
  }

  /** Hands all that each step finds to the next one. */
  @CanIgnoreReturnValue
  Values follow(List<Step> steps, Values start) {
    Values values = start;
    for (Step step : steps) {
      values = step.apply(values, this);
      spend(1 + values.size());
    }
    return values;
  }

  /** Counts work, besides the steps that the outline counts, and checks the sum. */
  void spend(int work) {
    spent += work;
    if (spent + object.steps() > limit) {
      throw new OverLimit();
    }
  }
}
