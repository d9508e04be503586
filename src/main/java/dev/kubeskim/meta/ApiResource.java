package dev.kubeskim.meta;

import java.util.List;

/**
 * A resource in one version, as discovery lists it.
 *
 * @param watchable whether it can be listed and watched
 */
public record ApiResource(
    String group,
    String version,
    String plural,
    String singular,
    String kind,
    List<String> shortNames,
    boolean namespaced,
    boolean watchable) {

  /** The resource of a type that has been cached. */
  public static ApiResource of(ResourceType type) {
    return new ApiResource(
        type.group(),
        type.version(),
        type.plural(),
        type.singular(),
        type.kind(),
        type.shortNames(),
        type.namespaced(),
        true);
  }

  /** The same in every version, such as {@code releases.fleet.example.com}. */
  public String qualifiedName() {
    return ResourceName.qualified(plural, group);
  }

  /** Whether this is its plural, its singular or its kind. */
  public boolean isCalled(String name) {
    return plural.equals(name) || singular.equalsIgnoreCase(name) || kind.equalsIgnoreCase(name);
  }

  /** Whether the name could mean it, if no other resource came first. */
  public boolean answersTo(ResourceName name) {
    return (isCalled(name.name()) || shortNames.contains(name.name()))
        && name.allows(group, version);
  }

  /** The same, also if the name gives another version, which may no longer be served. */
  public boolean answersInAnyVersionTo(ResourceName name) {
    return answersTo(name) || answersTo(name.inAnyVersion());
  }
}
