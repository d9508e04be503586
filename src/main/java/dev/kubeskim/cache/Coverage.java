package dev.kubeskim.cache;

import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The namespaces whose objects a view has. Only a {@code namespace-selector} narrows it.
 *
 * @param selected null for all
 * @param joining those of them whose objects may be missing, each with the version from which none
 *     is
 * @param changedAt the latest version at which objects came or went with their namespace, or -1.
 *     The store has had two contents at that version.
 */
public record Coverage(@Nullable Set<String> selected, Map<String, Long> joining, long changedAt) {
  public static final Coverage ALL = new Coverage(null, Map.of(), -1);

  /** In place of a version, for a namespace that has yet to be listed. */
  public static final long UNLISTED = Long.MAX_VALUE;

  public static Coverage of(Set<String> selected, Map<String, Long> joining) {
    return new Coverage(selected, Map.copyOf(joining), -1);
  }

  public boolean selects(String namespace) {
    return selected == null || selected.contains(namespace);
  }

  /** Whether the namespace's objects are stored as they come. */
  public boolean admits(String namespace) {
    return isComplete(namespace, UNLISTED - 1);
  }

  /** Whether a view at this version has every object of the namespace. */
  public boolean isComplete(String namespace, long version) {
    return selected == null
        || (selected.contains(namespace) && joining.getOrDefault(namespace, 0L) <= version);
  }

  /** Whether a view at this version has every object of every selected namespace. */
  public boolean isComplete(long version) {
    return joining.values().stream().allMatch(from -> from <= version);
  }

  Coverage changedAt(long version) {
    return new Coverage(selected, joining, version);
  }
}
