package dev.kubeskim.cli;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.config.SettingsException;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceName.Reading;
import dev.kubeskim.meta.ResourceType;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the plural and the group that an RBAC rule needs. The cluster's answer counts. Roles are
 * often written before there is a cluster or a CRD, so without an answer convention decides.
 */
final class RuleTargets {
  private static final Pattern CORE_RESOURCE =
      Pattern.compile(
          "configmaps|endpoints|events|limitranges|namespaces|nodes|persistentvolumeclaims"
              + "|persistentvolumes|pods|podtemplates|replicationcontrollers|resourcequotas"
              + "|secrets|serviceaccounts|services");
  private static final Pattern USUAL_VERSION = Pattern.compile("v\\d+((alpha|beta)\\d+)?");

  /** A CRD's group must have a dot, so any other word is probably the beginning of a group. */
  private static final Set<String> GROUPS_WITH_NO_DOT =
      Set.of("apps", "autoscaling", "batch", "policy");

  record GroupResource(String group, String plural) {}

  /** Gives null for a resource that the cluster lacks. */
  interface Cluster {
    @Nullable ResourceType find(ResourceSpec spec) throws IOException;
  }

  private final Consumer<String> notes;
  private @Nullable Cluster cluster;

  /** {@code notes} is told of whatever may make a rule wrong. */
  RuleTargets(@Nullable Cluster cluster, Consumer<String> notes) {
    this.cluster = cluster;
    this.notes = notes;
  }

  /** Whether the name means the same in every cluster, where the core group comes first. */
  static boolean isCertain(ResourceSpec spec) {
    ResourceName name = spec.resource();
    return CORE_RESOURCE.matcher(name.name()).matches() && name.allows("", "v1");
  }

  GroupResource of(ResourceSpec spec) {
    if (isCertain(spec)) {
      return new GroupResource("", spec.resource().name());
    }
    if (cluster != null) {
      try {
        ResourceType type = cluster.find(spec);
        if (type != null) {
          return new GroupResource(type.group(), type.plural());
        }
        notes.accept(spec.key("resource") + ": the cluster does not serve " + spec.resource());
      } catch (IOException e) {
        notes.accept("going on without the cluster at " + e.getMessage());
        cluster = null;
      }
    }
    return byConvention(spec);
  }

  private GroupResource byConvention(ResourceSpec spec) {
    ResourceName name = spec.resource();
    String key = spec.key("resource");
    List<Reading> readings = name.readings();
    Reading first = readings.get(0);
    if (first.group().isEmpty()) {
      throw new SettingsException(
          key,
          "rbac cannot look up "
              + name
              + " without a cluster that has it; write it as PLURAL.GROUP");
    }
    if (!name.name().endsWith("s")) {
      notes.accept(
          "%s: taking %s for the plural; a rule on a kind or a short name grants nothing"
              .formatted(key, name.name()));
    }
    String group = conventionalGroup(name);
    if (GROUPS_WITH_NO_DOT.contains(group)) {
      return new GroupResource(group, name.name());
    }
    if (!group.equals(name.qualifier())) {
      notes.accept(
          "%s: taking %s for the group, but only a cluster can tell; if it is %s, write %s.VERSION.%s"
              .formatted(key, group, name.qualifier(), name.name(), name.qualifier()));
    } else if (!group.contains(".")) {
      notes.accept(
          "%s: taking %s for the whole group; a rule on the beginning of one grants nothing"
              .formatted(key, group));
    }
    return new GroupResource(group, name.name());
  }

  /** The qualifier, less a first word that looks like a version. */
  private static String conventionalGroup(ResourceName name) {
    Reading first = name.readings().get(0);
    boolean versioned = first.version() != null && USUAL_VERSION.matcher(first.version()).matches();
    return versioned ? first.group() : name.qualifier();
  }
}
