package dev.kubeskim.cache;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.Verb;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which fields of a resource are held.
 *
 * @param keep empty for everything
 */
public record Retention(List<FieldPath> keep, List<FieldPath> drop, Bookkeeping stripped) {
  private static final FieldPath MANAGED_FIELDS_PATH = FieldPath.of("metadata", "managedFields");
  private static final FieldPath LAST_APPLIED_PATH =
      FieldPath.of("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration");

  /** What {@code strip-bookkeeping} removes. */
  public enum Bookkeeping {
    NONE,
    MANAGED_FIELDS,
    ALL;

    List<FieldPath> paths() {
      return switch (this) {
        case NONE -> List.of();
        case MANAGED_FIELDS -> List.of(MANAGED_FIELDS_PATH);
        case ALL -> List.of(MANAGED_FIELDS_PATH, LAST_APPLIED_PATH);
      };
    }
  }

  public Retention(List<FieldPath> keep, List<FieldPath> drop, boolean stripsAllBookkeeping) {
    this(keep, drop, stripsAllBookkeeping ? Bookkeeping.ALL : Bookkeeping.NONE);
  }

  /**
   * With {@link #dropped}, this is the form that snapshots, digests and {@code Skim-Chain} have. It
   * knows only of stripping all bookkeeping or none.
   */
  public boolean stripsAllBookkeeping() {
    return stripped == Bookkeeping.ALL;
  }

  /** What is removed besides, as {@code drop} would say it. */
  public List<FieldPath> dropped() {
    return stripsAllBookkeeping()
        ? drop
        : Stream.concat(drop.stream(), stripped.paths().stream()).toList();
  }

  /** The setting by which a write of this verb, made from a held object, could lose fields. */
  public @Nullable String endangers(Verb write) {
    if (!keep.isEmpty()) {
      return "keep";
    }
    // An update without managedFields leaves them alone, but one with a part replaces them.
    boolean lacksManagedFields = stripped != Bookkeeping.NONE || drop.contains(MANAGED_FIELDS_PATH);
    if (!drop.stream().allMatch(path -> lacksManagedFields && path.isWithin(MANAGED_FIELDS_PATH))) {
      return "drop";
    }
    return write == Verb.UPDATE && stripsAllBookkeeping() ? "strip-bookkeeping" : null;
  }

  /** The setting that removes some of the values that the path could select, or null. */
  public @Nullable String hides(FieldPath path) {
    return hiddenBy(path, path::isWithin);
  }

  /** The setting that leaves nothing at all under the path, or null. */
  public @Nullable String hidesAllOf(FieldPath path) {
    return hiddenBy(path, kept -> path.isWithin(kept) || kept.isWithin(path));
  }

  private @Nullable String hiddenBy(FieldPath path, Predicate<FieldPath> suffices) {
    if (!keep.isEmpty() && !any(keep, suffices) && !any(ObjectMeta.ALWAYS_KEPT, suffices)) {
      return "keep";
    }
    if (any(drop, path::isWithin)) {
      return "drop";
    }
    if (any(stripped.paths(), path::isWithin)) {
      return "strip-bookkeeping";
    }
    for (FieldPath picked : path.pickedBy()) {
      List<String> keys = picked.steps().stream().map(step -> step.key().name()).toList();
      String setting = hides(FieldPath.of(keys.toArray(String[]::new)));
      if (setting != null) {
        return setting;
      }
    }
    return null;
  }

  /** Each path of each request comes here, where streams would cost more than the tests. */
  private static boolean any(List<FieldPath> paths, Predicate<FieldPath> test) {
    for (FieldPath path : paths) {
      if (test.test(path)) {
        return true;
      }
    }
    return false;
  }

  /** The kinds of trimming that apply, as {@code Skim-Trimmed} names them. */
  public List<String> kinds() {
    List<String> kinds = new ArrayList<>();
    if (stripped != Bookkeeping.NONE) {
      kinds.add("bookkeeping");
    }
    if (!keep.isEmpty()) {
      kinds.add("keep");
    }
    if (!drop.isEmpty()) {
      kinds.add("drop");
    }
    return kinds;
  }
}
