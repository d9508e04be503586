package dev.kubeskim.cache;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ObjectMeta;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which fields of a resource are held.
 *
 * @param keep empty for everything
 */
public record Retention(List<FieldPath> keep, List<FieldPath> drop, boolean stripBookkeeping) {
  static final List<FieldPath> BOOKKEEPING =
      List.of(
          FieldPath.of("metadata", "managedFields"),
          FieldPath.of(
              "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"));

  /** The setting that removes some of the values that the path could select, or null. */
  public @Nullable String hides(FieldPath path) {
    return hiddenBy(path, path::isWithin);
  }

  /** The setting that leaves nothing at all under the path, or null. */
  public @Nullable String hidesAllOf(FieldPath path) {
    return hiddenBy(path, kept -> path.isWithin(kept) || kept.isWithin(path));
  }

  private @Nullable String hiddenBy(FieldPath path, Predicate<FieldPath> suffices) {
    if (!keep.isEmpty()
        && keep.stream().noneMatch(suffices)
        && ObjectMeta.ALWAYS_KEPT.stream().noneMatch(suffices)) {
      return "keep";
    }
    if (drop.stream().anyMatch(path::isWithin)) {
      return "drop";
    }
    if (stripBookkeeping && BOOKKEEPING.stream().anyMatch(path::isWithin)) {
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

  /** The kinds of trimming that apply, as {@code Skim-Trimmed} names them. */
  public List<String> kinds() {
    List<String> kinds = new ArrayList<>();
    if (stripBookkeeping) {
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
