package dev.kubeskim.config;

import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.Wildcard;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The value of {@code resource} or {@code exclude}: names and wildcards. */
public record ResourceList(List<ResourceName> names, List<Wildcard> wildcards) {
  static final ResourceList EMPTY = new ResourceList(List.of(), List.of());

  static ResourceList parse(String text) {
    List<String> items = SettingsSource.split(text);
    if (items.isEmpty()) {
      throw new SyntaxException("it lists nothing; write PLURAL.GROUP or *.GROUP");
    }
    return new ResourceList(
        items.stream().filter(i -> !i.contains("*")).map(ResourceName::parse).distinct().toList(),
        items.stream().filter(i -> i.contains("*")).map(Wildcard::parse).distinct().toList());
  }

  public boolean isEmpty() {
    return names.isEmpty() && wildcards.isEmpty();
  }

  /** Whether one of its wildcards covers the group. */
  public boolean covers(String group) {
    return wildcards.stream().anyMatch(wildcard -> wildcard.covers(group));
  }

  /** Whether any item could mean the resource, whatever version it gives. */
  public boolean matches(ApiResource resource) {
    return covers(resource.group()) || names.stream().anyMatch(resource::answersInAnyVersionTo);
  }

  @Override
  public String toString() {
    return Stream.concat(names.stream(), wildcards.stream())
        .map(Object::toString)
        .collect(Collectors.joining(","));
  }
}
