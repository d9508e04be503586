package dev.kubeskim.json;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Field paths merged into a tree, which cuts them out of compact JSON in one pass. */
public final class PathSet {
  private static final PathSet EMPTY = new PathSet(false, List.of(), List.of());
  private static final PathSet WHOLE = new PathSet(true, List.of(), List.of());

  private record Branch<T>(T on, PathSet rest) {}

  private final boolean whole;
  private final List<Branch<Key>> members;
  private final List<Branch<FieldPath.Pick>> picks;

  /** The members' keys again, for the search that is made at every key of an object. */
  private final Key[] keys;

  private PathSet(boolean whole, List<Branch<Key>> members, List<Branch<FieldPath.Pick>> picks) {
    this.whole = whole;
    this.members = members;
    this.picks = picks;
    this.keys = new Key[members.size()];
    Arrays.setAll(keys, i -> members.get(i).on());
  }

  public static PathSet of(Collection<FieldPath> paths) {
    return EMPTY.with(paths);
  }

  public PathSet with(Collection<FieldPath> paths) {
    PathSet all = this;
    for (FieldPath path : paths) {
      PathSet one = WHOLE;
      for (int i = path.steps().size() - 1; i >= 0; i--) {
        FieldPath.Step step = path.steps().get(i);
        FieldPath.Pick pick = step.pick();
        if (pick != null) {
          one = new PathSet(false, List.of(), List.of(new Branch<>(pick, one)));
        }
        one = new PathSet(false, List.of(new Branch<>(step.key(), one)), List.of());
      }
      all = all.union(one);
    }
    return all;
  }

  /**
   * The object with only these paths. A path that the object lacks adds nothing. An array element
   * that lacks it leaves an empty object or a null in its position, unless no pick chose it.
   */
  public byte[] keep(byte[] object) {
    return new Trimmer(object, true).trim(this);
  }

  /** The object without these paths, which must have no picks. */
  public byte[] drop(byte[] object) {
    return new Trimmer(object, false).trim(this);
  }

  private PathSet union(PathSet other) {
    return whole || other.whole
        ? WHOLE
        : new PathSet(false, union(members, other.members), union(picks, other.picks));
  }

  private static <T> List<Branch<T>> union(List<Branch<T>> first, List<Branch<T>> second) {
    List<Branch<T>> merged = new ArrayList<>(first);
    for (Branch<T> branch : second) {
      int i = 0;
      while (i < merged.size() && !merged.get(i).on().equals(branch.on())) {
        i++;
      }
      if (i == merged.size()) {
        merged.add(branch);
      } else {
        merged.set(i, new Branch<>(branch.on(), merged.get(i).rest().union(branch.rest())));
      }
    }
    return merged;
  }

  boolean isWhole() {
    return whole;
  }

  /** What applies under the quoted key that lies between the two offsets. */
  @Nullable PathSet member(byte[] json, int start, int end) {
    for (int i = 0; i < keys.length; i++) {
      if (keys[i].isAt(json, start, end)) {
        return members.get(i).rest();
      }
    }
    return null;
  }

  /** What applies to the element at the offset, or null if there are picks and none takes it. */
  @Nullable PathSet element(byte[] json, int start) {
    if (picks.isEmpty()) {
      return this;
    }
    PathSet applies = members.isEmpty() ? null : new PathSet(false, members, List.of());
    for (Branch<FieldPath.Pick> pick : picks) {
      if (pick.on().accepts(new JsonValue(json, start))) {
        applies = applies == null ? pick.rest() : applies.union(pick.rest());
      }
    }
    return applies;
  }
}
