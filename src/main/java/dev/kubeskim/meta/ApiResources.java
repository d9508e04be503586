package dev.kubeskim.meta;

import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What discovery said at one time.
 *
 * @param resources the core group first, and each group's preferred version first
 * @param unanswered the groups that exist, and did not say in full what they have
 * @param starting whether the apiserver was still starting, and so may have left out any group
 */
public record ApiResources(List<ApiResource> resources, Set<String> unanswered, boolean starting) {
  /** Before discovery has said anything. */
  public static final ApiResources UNKNOWN = new ApiResources(List.of(), Set.of(), true);

  /** Whether a resource of this group that is not listed does not exist. */
  public boolean isCompleteFor(String group) {
    return !starting && !unanswered.contains(group);
  }

  /** What the name means to a reflector that has not yet found it. Short names match last. */
  public Optional<ApiResource> find(ResourceName name) {
    for (ResourceName.Reading reading : name.readings()) {
      List<ApiResource> allowed =
          resources.stream().filter(each -> reading.allows(each.group(), each.version())).toList();
      Optional<ApiResource> found =
          allowed.stream()
              .filter(each -> each.isCalled(name.name()))
              .findFirst()
              .or(() -> allowed.stream().filter(each -> each.answersTo(name)).findFirst());
      if (found.isPresent()) {
        return found;
      }
    }
    return Optional.empty();
  }
}
