package dev.kubeskim.cache;

import dev.kubeskim.meta.Phrases;
import dev.kubeskim.meta.Wildcard;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the wildcards have come to, which explains why a resource that they cover is not served.
 *
 * @param members the names of the cached resources that wildcards have brought in
 * @param pastLimit the qualified names of those for which {@code limit} has no room
 * @param leftOut for the qualified name of each other one that is covered, why it is not cached.
 *     {@code *.GROUP} stands for the unknown resources of an excluded group that did not answer.
 * @param unknown the wildcards that discovery has not yet answered for
 * @param unanswered the groups that may have members, and did not say in full what they have
 * @param awaited the entries whose wildcards readiness waits to have an answer for
 * @param unmatched one line for each wildcard or exclusion that matches nothing
 * @param failure why the latest read of discovery failed; empty if it did not
 */
public record Membership(
    List<Wildcard> wildcards,
    Set<String> members,
    int limit,
    Set<String> pastLimit,
    Map<String, String> leftOut,
    List<Wildcard> unknown,
    Set<String> unanswered,
    List<String> awaited,
    List<String> unmatched,
    String failure) {

  /** With no wildcards. */
  public static final Membership NONE =
      new Membership(
          List.of(), Set.of(), 0, Set.of(), Map.of(), List.of(), Set.of(), List.of(), List.of(),
          "");

  public boolean covers(String group) {
    return wildcards.stream().anyMatch(wildcard -> wildcard.covers(group));
  }

  public boolean has(CachedResource resource) {
    return members.contains(resource.spec().name());
  }

  /** Why a covered resource is passed over, or null if it is not known to be. */
  public @Nullable String whyLeftOut(String plural, String group) {
    return leftOut.getOrDefault(plural + "." + group, leftOut.get("*." + group));
  }

  /** Whether a covered group may have resources that are not known here. */
  public boolean isInDoubt(String group) {
    return !failure.isEmpty() || unanswered.contains(group) || awaitsDiscovery(group);
  }

  /** Whether a wildcard that covers the group has had no answer from discovery yet. */
  public boolean awaitsDiscovery(String group) {
    return unknown.stream().anyMatch(wildcard -> wildcard.covers(group));
  }

  public boolean isAnyInDoubt() {
    return !failure.isEmpty() || !unanswered.isEmpty() || !unknown.isEmpty();
  }

  /** One line for each reason why the members may not be those that were meant. */
  public List<String> troubles() {
    List<String> lines = new ArrayList<>(unmatched);
    if (!failure.isEmpty()) {
      lines.add("the wildcards keep their present members: " + failure);
    }
    if (!unanswered.isEmpty()) {
      lines.add("the apiserver's discovery has no complete answer for " + some(unanswered));
    }
    if (!pastLimit.isEmpty()) {
      lines.add(
          "skim.limits.resources: the limit of %s leaves no room for %s; raise it, or exclude some"
              .formatted(limit, some(pastLimit)));
    }
    return lines;
  }

  private static String some(Set<String> names) {
    return Phrases.some(names.stream().sorted().toList(), 5);
  }

  /** Why those of {@link #pastLimit} are not cached. */
  public String whyPastLimit() {
    return "the wildcards are at their limit of %s resources (skim.limits.resources)"
        .formatted(limit);
  }

  /** The reason for any doubt. */
  public String doubt() {
    return failure.isEmpty() ? "the apiserver's discovery has not answered in full" : failure;
  }
}
