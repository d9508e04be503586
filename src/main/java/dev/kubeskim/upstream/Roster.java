package dev.kubeskim.upstream;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.config.Members;
import dev.kubeskim.config.ResourceEntry;
import dev.kubeskim.config.Unmatched;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.Wildcard;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Decides what to cache, from the settings and from all that is known of the cluster. Only a
 * complete answer about a group takes one of its resources away, or moves it to another version. It
 * is for one thread at a time.
 */
final class Roster {
  /** The resources to cache, and what the wildcards have come to. */
  record Choice(List<ResourceSpec> specs, Membership membership) {}

  private List<ResourceEntry> entries = List.of();
  private int limit;

  /** What the cluster is believed to serve. */
  private List<ApiResource> known;

  /** The wildcards that a started apiserver has answered for. */
  private Set<Wildcard> answered = Set.of();

  private Set<String> unanswered = Set.of();
  private Set<String> incumbents;
  private String failure = "";

  /** {@code remembered} are the types of the snapshots on disk. */
  Roster(List<ResourceType> remembered) {
    known = remembered.stream().map(ApiResource::of).distinct().toList();
    incumbents = known.stream().map(ApiResource::qualifiedName).collect(toSet());
  }

  List<ResourceEntry> entries() {
    return entries;
  }

  /** {@code running} are remembered, since a new wildcard may take over what a name has cached. */
  void configure(List<ResourceEntry> next, int nextLimit, List<CachedResource> running) {
    // Discovery was not asked what else such a name may mean, so it may seem to mean a member.
    boolean hasNewBareName = !bareNamesOf(entries).containsAll(bareNamesOf(next));
    entries = next;
    limit = nextLimit;
    List<ApiResource> cached = new ArrayList<>();
    for (CachedResource resource : running) {
      ResourceType type = resource.type();
      if (type != null && answered.stream().noneMatch(each -> each.covers(type.group()))) {
        cached.add(ApiResource.of(type));
      }
    }
    known = merged(cached.stream(), known.stream());
    answered =
        hasNewBareName
            ? Set.of()
            : wildcardsOf(next).stream().filter(answered::contains).collect(toSet());
    failure = wildcardsOf(next).isEmpty() ? "" : failure;
  }

  /** Takes discovery's answer, which was read for the present entries. */
  void discovered(ApiResources served) {
    Stream<ApiResource> kept = known.stream().filter(old -> !served.isCompleteFor(old.group()));
    known = merged(kept, served.resources().stream());
    answered = served.starting() ? Set.of() : Set.copyOf(wildcardsOf(entries));
    unanswered = served.unanswered();
    failure = "";
  }

  void failed(String reason) {
    failure = reason;
  }

  /** Where both have a resource, the first one's version stays the preferred one. */
  private static List<ApiResource> merged(Stream<ApiResource> first, Stream<ApiResource> second) {
    Set<String> seen = new HashSet<>();
    List<ApiResource> all = new ArrayList<>();
    Stream.concat(first, second)
        .forEachOrdered(
            each -> {
              if (seen.add(each.qualifiedName() + "/" + each.version())) {
                all.add(each);
              }
            });
    all.sort(Comparator.comparing(each -> !each.group().isEmpty()));
    return all;
  }

  /** {@code starting} is whether the process has yet to be ready. */
  Choice choose(List<CachedResource> running, boolean starting) {
    Map<ResourceName, String> found = new HashMap<>();
    for (CachedResource resource : running) {
      ResourceType type = resource.type();
      if (type != null) {
        found.put(resource.spec().resource(), type.qualifiedName());
      }
    }
    Members members =
        Members.of(entries, new ApiResources(known, Set.of(), false), limit, incumbents, found);
    incumbents = qualifiedNames(members.cached());
    List<ResourceSpec> brought = members.cached().stream().map(Members.Member::spec).toList();
    List<Wildcard> wildcards = wildcardsOf(entries);
    Set<String> missed = Members.missed(entries, unanswered);
    return new Choice(
        Stream.concat(ResourceEntry.namedIn(entries).stream(), brought.stream()).toList(),
        new Membership(
            wildcards,
            brought.stream().map(ResourceSpec::name).collect(toSet()),
            limit,
            qualifiedNames(members.pastLimit()),
            reasons(members),
            wildcards.stream().filter(each -> !answered.contains(each)).toList(),
            missed,
            starting ? awaited(brought) : List.of(),
            unmatched(missed),
            failure));
  }

  /** An optional entry may well be for an operator that is not installed. */
  private List<String> unmatched(Set<String> missed) {
    return entries.stream()
        .filter(entry -> !entry.shared().optional() && answered.containsAll(entry.wildcards()))
        .filter(entry -> missed.stream().noneMatch(entry.resources()::covers))
        .map(entry -> new Unmatched(entry, known))
        .flatMap(each -> Stream.concat(each.wildcards().stream(), each.exclusions().stream()))
        .toList();
  }

  private Map<String, String> reasons(Members members) {
    Map<String, String> reasons = new HashMap<>();
    members.leftOut().forEach(out -> reasons.put(out.resource().qualifiedName(), out.reason()));
    for (String group : unanswered) {
      String reason = Members.whyNotGroup(entries, group);
      if (reason != null) {
        reasons.put("*." + group, reason);
      }
    }
    return reasons;
  }

  /** In an outage, the members that came from disk are all that there is to wait for. */
  private List<String> awaited(List<ResourceSpec> members) {
    return entries.stream()
        .filter(entry -> !entry.shared().optional() && !answered.containsAll(entry.wildcards()))
        .map(ResourceEntry::name)
        .filter(
            name -> failure.isEmpty() || members.stream().noneMatch(m -> m.entry().equals(name)))
        .toList();
  }

  private static Set<String> qualifiedNames(List<Members.Member> members) {
    return members.stream()
        .map(member -> member.resource().qualifiedName())
        .collect(toCollection(TreeSet::new));
  }

  private static List<ResourceName> bareNamesOf(List<ResourceEntry> entries) {
    return ResourceEntry.namedIn(entries).stream()
        .map(ResourceSpec::resource)
        .filter(ResourceName::fitsAnyGroup)
        .toList();
  }

  private static List<Wildcard> wildcardsOf(List<ResourceEntry> entries) {
    return entries.stream().flatMap(entry -> entry.wildcards().stream()).toList();
  }
}
