package dev.kubeskim.config;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.Wildcard;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What the wildcards come to in one cluster. Each list is in the order of the qualified names.
 *
 * <p>A resource that any entry names outright is no member, in any version. Otherwise the narrowest
 * wildcard that covers its group decides alone: what that one leaves out, no wider one takes in.
 *
 * @param cached those to cache, beside {@link Settings#resources}
 * @param pastLimit those for which {@code skim.limits.resources} has no room
 * @param leftOut those that a wildcard covers and does not take
 */
public record Members(List<Member> cached, List<Member> pastLimit, List<LeftOut> leftOut) {
  /** A resource in its preferred version, and how it is cached. */
  public record Member(ApiResource resource, ResourceSpec spec) {}

  /** {@code reason} completes "it is not cached: ". */
  public record LeftOut(ApiResource resource, ResourceEntry entry, String reason) {}

  /** What a process that starts now would choose. */
  public static Members of(Settings settings, ApiResources served) {
    return of(settings.entries(), served, settings.skim().limits().resources(), Set.of(), Map.of());
  }

  /**
   * What a running process chooses.
   *
   * @param incumbents the qualified names of the present members, which keep their places
   * @param found the qualified name that each outright name has been found to mean, if it has
   */
  public static Members of(
      List<ResourceEntry> entries,
      ApiResources served,
      int limit,
      Set<String> incumbents,
      Map<ResourceName, String> found) {
    Set<String> named = new HashSet<>();
    Set<String> takenNames = new HashSet<>();
    for (ResourceSpec spec : ResourceEntry.namedIn(entries)) {
      takenNames.add(spec.name());
      Optional.ofNullable(found.get(spec.resource()))
          .or(() -> served.find(spec.resource()).map(ApiResource::qualifiedName))
          .or(() -> served.find(spec.resource().inAnyVersion()).map(ApiResource::qualifiedName))
          .ifPresent(named::add);
    }
    Map<String, List<ApiResource>> versionsByName =
        served.resources().stream()
            .filter(resource -> !named.contains(resource.qualifiedName()))
            .collect(groupingBy(ApiResource::qualifiedName, TreeMap::new, toList()));
    List<Member> members = new ArrayList<>();
    List<LeftOut> leftOut = new ArrayList<>();
    for (List<ApiResource> versions : versionsByName.values()) {
      ApiResource preferred = versions.get(0);
      ResourceEntry entry = entryFor(entries, preferred.group());
      if (entry == null) {
        continue;
      }
      ResourceSpec spec = entry.member(preferred);
      String reason =
          takenNames.contains(spec.name())
              ? entry.key("resource") + " gives its name to a resource of another group"
              : whyNot(entry, versions);
      if (reason == null) {
        members.add(new Member(preferred, spec));
      } else {
        leftOut.add(new LeftOut(preferred, entry, reason));
      }
    }
    members.sort(comparing(member -> !incumbents.contains(member.resource().qualifiedName())));
    int room = Math.min(limit, members.size());
    return new Members(
        byName(members.subList(0, room)),
        byName(members.subList(room, members.size())),
        List.copyOf(leftOut));
  }

  /** The entry whose wildcard is the narrowest to cover the group, if any does. */
  public static @Nullable ResourceEntry entryFor(List<ResourceEntry> entries, String group) {
    return entries.stream()
        .flatMap(entry -> entry.wildcards().stream().map(wildcard -> Map.entry(wildcard, entry)))
        .filter(claim -> claim.getKey().covers(group))
        .min(Map.Entry.comparingByKey(Wildcard.NARROWEST_FIRST))
        .map(Map.Entry::getValue)
        .orElse(null);
  }

  /** Why a covered group is left out as a whole, so that it need not answer; or null. */
  public static @Nullable String whyNotGroup(List<ResourceEntry> entries, String group) {
    ResourceEntry entry = entryFor(entries, group);
    return entry != null && entry.exclude().covers(group) ? excludedBy(entry) : null;
  }

  /** The groups that have not said what they have, and may have members. */
  public static Set<String> missed(List<ResourceEntry> entries, Set<String> unanswered) {
    return unanswered.stream()
        .filter(group -> entryFor(entries, group) != null && whyNotGroup(entries, group) == null)
        .collect(toSet());
  }

  private static String excludedBy(ResourceEntry entry) {
    return entry.key("exclude") + " leaves it out";
  }

  private static @Nullable String whyNot(ResourceEntry entry, List<ApiResource> versions) {
    if (versions.stream().anyMatch(entry.exclude()::matches)) {
      return excludedBy(entry);
    }
    if (!versions.get(0).watchable()) {
      return "it cannot be listed and watched";
    }
    if (entry.limitsNamespaces() && !versions.get(0).namespaced()) {
      String setting = entry.shared().namespaces().isEmpty() ? "namespace-selector" : "namespaces";
      return "it is cluster-scoped, and %s is set; name it in another entry"
          .formatted(entry.key(setting));
    }
    return null;
  }

  private static List<Member> byName(List<Member> members) {
    return members.stream().sorted(comparing(each -> each.resource().qualifiedName())).toList();
  }
}
