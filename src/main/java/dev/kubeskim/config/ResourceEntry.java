package dev.kubeskim.config;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.Wildcard;
import java.util.List;

/**
 * The checked settings under one {@code skim.resources.NAME}.
 *
 * @param resources the names and wildcards to cache
 * @param exclude what is left out of its wildcards
 * @param shared how each of its resources is cached. It is no resource's own spec: its name is the
 *     entry's, and its resource is only the first item of the list.
 */
public record ResourceEntry(ResourceList resources, ResourceList exclude, ResourceSpec shared) {
  /** The resources that these entries name outright. */
  public static List<ResourceSpec> namedIn(List<ResourceEntry> entries) {
    return entries.stream().flatMap(entry -> entry.named().stream()).toList();
  }

  /** The NAME. */
  public String name() {
    return shared.entry();
  }

  /** The full name of one of its settings. */
  public String key(String setting) {
    return shared.key(setting);
  }

  public List<Wildcard> wildcards() {
    return resources.wildcards();
  }

  public boolean hasWildcards() {
    return !wildcards().isEmpty();
  }

  /** Whether only some namespaces are cached, so that its wildcards skip what is cluster-scoped. */
  public boolean limitsNamespaces() {
    return !shared.namespaces().isEmpty() || !shared.namespaceSelector().isEmpty();
  }

  /** The resources that it names outright. One that is all of the entry has the entry's name. */
  public List<ResourceSpec> named() {
    boolean alone = resources.names().size() == 1 && !hasWildcards();
    return resources.names().stream()
        .map(each -> spec(alone ? name() : name() + "/" + each, each))
        .toList();
  }

  /** It has the version in it, so a change of the preferred version gives another spec. */
  ResourceSpec member(ApiResource resource) {
    return spec(
        name() + "/" + resource.qualifiedName(),
        new ResourceName(resource.plural(), resource.version() + "." + resource.group()));
  }

  private ResourceSpec spec(String name, ResourceName resource) {
    return new ResourceSpec(
        name,
        shared.entry(),
        resource,
        shared.namespaces(),
        shared.optionalNamespaces(),
        shared.namespaceSelector(),
        shared.labelSelector(),
        shared.fieldSelector(),
        shared.retention(),
        shared.indexes(),
        shared.skipUnchanged(),
        shared.optional(),
        shared.persist(),
        shared.maxBytes(),
        shared.heartbeat());
  }
}
