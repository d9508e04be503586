package dev.kubeskim.request;

import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.Wildcard;
import java.util.List;
import java.util.stream.Stream;

/** The {@code resources} of a list over several: some by name, and some by wildcard. */
public record ResourceSet(List<ResourceName> names, List<Wildcard> wildcards) {
  static final List<String> PATH = List.of("skim", "v1", "objects");

  private static final int MAX_ENTRIES = 128;

  static ResourceSet parse(String text) {
    String[] entries = text.split(",", -1);
    if (entries.length > MAX_ENTRIES) {
      throw new SyntaxException("over the limit of " + MAX_ENTRIES + " names; use *.GROUP");
    }
    List<String> distinct = Stream.of(entries).map(String::strip).distinct().toList();
    return new ResourceSet(
        distinct.stream().filter(each -> !each.contains("*")).map(ResourceName::parse).toList(),
        distinct.stream().filter(each -> each.contains("*")).map(Wildcard::parse).toList());
  }

  /** Whether a wildcard covers the group. */
  public boolean covers(String group) {
    return wildcards.stream().anyMatch(wildcard -> wildcard.covers(group));
  }

  public boolean has(ResourceType type) {
    return covers(type.group()) || names.stream().anyMatch(ApiResource.of(type)::answersTo);
  }
}
