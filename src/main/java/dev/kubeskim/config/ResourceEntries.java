package dev.kubeskim.config;

import static dev.kubeskim.config.SettingValues.parse;
import static java.util.Comparator.comparing;

import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.Wildcard;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Parses which resources each entry stands for, and checks that no two claim the same. */
final class ResourceEntries {
  private ResourceEntries() {}

  /** {@code running} has the settings that only a start reads. */
  static List<ResourceEntry> read(SkimConfig skim, SkimConfig running) {
    Map<String, SkimConfig.Resource> byName = new TreeMap<>(comparing(SettingsSource::words));
    byName.putAll(skim.resources());
    List<ResourceEntry> entries = new ArrayList<>();
    byName.forEach(
        (name, set) -> {
          ResourceEntry entry = entry(name, set, running);
          checkExclude(entry);
          entries.forEach(earlier -> checkApart(entry, earlier));
          entries.add(entry);
        });
    return List.copyOf(entries);
  }

  private static ResourceEntry entry(String name, SkimConfig.Resource set, SkimConfig running) {
    String key = "skim.resources." + name + ".";
    ResourceList resources =
        parse(key + "resource", set.resource(), ResourceList::parse)
            .orElseThrow(
                () -> new SettingsException(key + "resource", "required; set it to PLURAL.GROUP"));
    ResourceName first =
        resources.names().isEmpty()
            ? new ResourceName("*", resources.wildcards().get(0).toString().substring(2))
            : resources.names().get(0);
    return new ResourceEntry(
        resources,
        parse(key + "exclude", set.exclude(), ResourceList::parse).orElse(ResourceList.EMPTY),
        ResourceSpecs.read(name, first, set, running));
  }

  /** An exclusion that can have no effect would leave in what somebody meant to keep out. */
  private static void checkExclude(ResourceEntry entry) {
    String key = entry.key("exclude");
    if (!entry.exclude().isEmpty() && !entry.hasWildcards()) {
      throw new SettingsException(
          key, "it applies to wildcards, and " + entry.key("resource") + " has none; remove it");
    }
    String outside = " is outside the wildcards of " + entry.key("resource") + "; correct it";
    for (ResourceName name : entry.exclude().names()) {
      if (entry.resources().names().contains(name)) {
        throw new SettingsException(
            key, name + " is also named in " + entry.key("resource") + "; remove one");
      }
      if (name.readings().stream()
          .noneMatch(reading -> reading.anyGroup() || entry.resources().covers(reading.group()))) {
        throw new SettingsException(key, name + outside);
      }
    }
    for (Wildcard wildcard : entry.exclude().wildcards()) {
      if (entry.wildcards().stream().noneMatch(wildcard::overlaps)) {
        throw new SettingsException(key, wildcard + outside);
      }
    }
  }

  private static void checkApart(ResourceEntry entry, ResourceEntry earlier) {
    boolean sameName =
        !Collections.disjoint(entry.resources().names(), earlier.resources().names());
    if (sameName || !Collections.disjoint(entry.wildcards(), earlier.wildcards())) {
      throw new SettingsException(
          entry.key("resource"),
          "the same %s as %s; configure it once"
              .formatted(sameName ? "resource" : "wildcard", earlier.key("resource")));
    }
  }
}
