package dev.kubeskim.cli;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cli.RuleTargets.GroupResource;
import dev.kubeskim.config.Settings;
import dev.kubeskim.json.Json;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.FieldSelector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes the least RBAC that some settings need, as YAML. */
final class Rbac {
  private static final String CLUSTER_WIDE = "";

  /** Groups with a dot that the apiserver itself serves, and so have no CRD. */
  private static final Pattern BUILT_IN_GROUP =
      Pattern.compile(
          "(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery"
              + "|events|flowcontrol\\.apiserver|networking|node|rbac\\.authorization|resource"
              + "|scheduling|storage)\\.k8s\\.io");

  private Rbac() {}

  /**
   * A ClusterRole and a Role for each namespace, as far as they are needed.
   *
   * @param account {@code NAMESPACE:NAME} of a ServiceAccount to bind them to, or null
   */
  static String yaml(
      Settings settings,
      Function<ResourceSpec, GroupResource> resolver,
      String name,
      @Nullable String account) {
    Map<String, StringBuilder> rules = new TreeMap<>();
    Function<String, StringBuilder> in =
        scope -> rules.computeIfAbsent(scope, unused -> new StringBuilder());
    List<String> crds = new ArrayList<>();
    for (ResourceSpec spec : settings.resources()) {
      GroupResource resource = resolver.apply(spec);
      String plural = resource.plural();
      String group = resource.group();
      String only = FieldSelector.parse(spec.fieldSelector()).required(ObjectMeta.NAME);
      for (String scope : spec.namespaces().isEmpty() ? List.of(CLUSTER_WIDE) : spec.namespaces()) {
        in.apply(scope)
            .append(rule(group, plural, only == null ? List.of() : List.of(only), "list", "watch"));
      }
      if (group.contains(".") && !BUILT_IN_GROUP.matcher(group).matches()) {
        crds.add(plural + "." + group);
      }
    }
    if (!crds.isEmpty()) {
      in.apply(CLUSTER_WIDE)
          .append("  # Only for kubectl's columns: without it, tables show name and age.\n")
          .append(rule("apiextensions.k8s.io", "customresourcedefinitions", crds, "get"));
    }
    if (settings.authenticates()) {
      in.apply(CLUSTER_WIDE)
          .append(rule("authentication.k8s.io", "tokenreviews", List.of(), "create"))
          .append(rule("authorization.k8s.io", "subjectaccessreviews", List.of(), "create"));
    }
    StringJoiner documents = new StringJoiner("---\n");
    for (String scope : rules.keySet()) {
      String kind = scope.equals(CLUSTER_WIDE) ? "ClusterRole" : "Role";
      documents.add(head(kind, name, scope) + "rules:\n" + rules.get(scope));
      if (account != null) {
        documents.add(head(kind + "Binding", name, scope) + binding(kind, name, account));
      }
    }
    return documents.toString();
  }

  private static String rule(String group, String resource, List<String> names, String... verbs) {
    return ("  - apiGroups: " + list(List.of(group)))
        + ("    resources: " + list(List.of(resource)))
        + (names.isEmpty() ? "" : "    resourceNames: " + list(names))
        + ("    verbs: " + list(List.of(verbs)));
  }

  private static String list(List<String> items) {
    return items.stream().map(Json::quote).collect(Collectors.joining(", ", "[", "]\n"));
  }

  private static String head(String kind, String name, String namespace) {
    return """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: %s
        metadata:
          name: %s
        """
            .formatted(kind, Json.quote(name))
        + (namespace.isEmpty() ? "" : "  namespace: " + Json.quote(namespace) + "\n");
  }

  private static String binding(String kind, String name, String account) {
    String[] parts = account.split(":", 2);
    return """
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: %s
          name: %s
        subjects:
          - kind: ServiceAccount
            namespace: %s
            name: %s
        """
        .formatted(kind, Json.quote(name), Json.quote(parts[0]), Json.quote(parts[1]));
  }
}
