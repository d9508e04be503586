package dev.kubeskim.cli;

import dev.kubeskim.cli.RuleTargets.GroupResource;
import dev.kubeskim.config.Members;
import dev.kubeskim.config.ResourceEntry;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.SettingsException;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.meta.Wildcard;
import dev.kubeskim.upstream.ClusterReader;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what RBAC rules must name for an entry's wildcards. A rule can cover all of one group, but
 * not a family of groups, and it cannot make an exception.
 */
final class WildcardTargets {
  /** In place of a plural. */
  static final String ALL = "*";

  private final Settings settings;
  private final @Nullable ClusterReader cluster;
  private final boolean exact;
  private @Nullable ApiResources served;

  /** With {@code exact} it names today's members, and so no rule covers a later CRD. */
  WildcardTargets(Settings settings, @Nullable ClusterReader cluster, boolean exact) {
    this.settings = settings;
    this.cluster = cluster;
    this.exact = exact;
  }

  static boolean needCluster(Settings settings, boolean exact) {
    return settings.entries().stream()
        .flatMap(entry -> entry.wildcards().stream())
        .anyMatch(wildcard -> exact || wildcard.below());
  }

  /** {@code notes} is told where the rules are wider or narrower than the entry. */
  List<GroupResource> of(ResourceEntry entry, Consumer<String> notes) {
    if (!entry.hasWildcards()) {
      return List.of();
    }
    return exact ? members(entry, notes) : wholeGroups(entry, notes);
  }

  private List<GroupResource> members(ResourceEntry entry, Consumer<String> notes) {
    Members members = Members.of(settings, served(entry, "--exact"));
    List<GroupResource> found =
        Stream.concat(members.cached().stream(), members.pastLimit().stream())
            .filter(member -> member.spec().entry().equals(entry.name()))
            .map(member -> new GroupResource(member.resource().group(), member.resource().plural()))
            .toList();
    notes.accept(
        "%s: the rules name the resources that the cluster has now (%s); run rbac again when a CRD is added"
            .formatted(entry.key("resource"), found.size()));
    return found;
  }

  private List<GroupResource> wholeGroups(ResourceEntry entry, Consumer<String> notes) {
    Set<String> groups = new TreeSet<>();
    for (Wildcard wildcard : entry.wildcards()) {
      List<String> covered = groupsOf(wildcard, entry).filter(each -> takes(entry, each)).toList();
      groups.addAll(covered);
      if (wildcard.below()) {
        notes.accept(
            "%s: RBAC cannot express %s, so the rules name the groups that the cluster has now (%s); run rbac again when a group is added"
                .formatted(entry.key("resource"), wildcard, covered.size()));
      }
    }
    if (!entry.exclude().names().isEmpty()) {
      notes.accept(
          entry.key("exclude")
              + ": RBAC cannot make an exception, so the rules cover the resources that it names;"
              + " rbac --exact leaves them out");
    }
    return groups.stream().map(group -> new GroupResource(group, ALL)).toList();
  }

  private Stream<String> groupsOf(Wildcard wildcard, ResourceEntry entry) {
    if (!wildcard.below()) {
      return Stream.of(wildcard.domain());
    }
    ApiResources all = served(entry, wildcard.toString());
    return Stream.concat(
            all.resources().stream().filter(ApiResource::watchable).map(ApiResource::group),
            all.unanswered().stream())
        .filter(wildcard::covers)
        .distinct();
  }

  /** Whether the group is neither excluded as a whole, nor left to another entry's wildcard. */
  private boolean takes(ResourceEntry entry, String group) {
    return !entry.exclude().covers(group)
        && entry.equals(Members.entryFor(settings.entries(), group));
  }

  /** The only rule that needs no answer is one on every group, which would grant Secrets too. */
  private ApiResources served(ResourceEntry entry, String subject) {
    String key = entry.key("resource");
    String needs = "rbac needs a cluster to tell what to name for " + subject;
    if (cluster == null) {
      throw new SettingsException(key, needs + "; give it a kubeconfig, and leave out --offline");
    }
    try {
      served = served != null ? served : cluster.served(settings.entries());
    } catch (IOException e) {
      throw new SettingsException(key, needs + ": " + e.getMessage());
    }
    if (served.starting()
        || (exact && !Members.missed(settings.entries(), served.unanswered()).isEmpty())) {
      throw new SettingsException(key, needs + ", and its discovery is incomplete; try again");
    }
    return served;
  }
}
