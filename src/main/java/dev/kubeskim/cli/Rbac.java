package dev.kubeskim.cli;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cli.RuleTargets.GroupResource;
import dev.kubeskim.config.ResourceEntry;
import dev.kubeskim.config.Settings;
import dev.kubeskim.json.Json;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ServiceAccount;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the least RBAC that some settings need, as YAML. */
final class Rbac {
  static final String LEASES_GROUP = "coordination.k8s.io";
  static final List<String> LEASE_VERBS = List.of("list", "create", "update", "delete");

  private static final String CLUSTER_WIDE = "";

  /** Groups with a dot that the apiserver itself serves, and so have no CRD. */
  private static final Pattern BUILT_IN_GROUP =
      Pattern.compile(
          "(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery"
              + "|events|flowcontrol\\.apiserver|networking|node|rbac\\.authorization|resource"
              + "|scheduling|storage)\\.k8s\\.io");

  private final Consumer<String> notes;
  private final Map<String, StringBuilder> rules = new TreeMap<>();
  private final StringBuilder comments = new StringBuilder();
  private final List<String> crds = new ArrayList<>();
  private boolean anyCrd;

  /** {@code notes} is told where RBAC cannot express the settings. The YAML says so too. */
  Rbac(Consumer<String> notes) {
    this.notes = notes;
  }

  void grant(
      Settings settings, Function<ResourceSpec, GroupResource> named, WildcardTargets wildcards) {
    boolean selectsNamespaces = false;
    for (ResourceEntry entry : settings.entries()) {
      entry.named().forEach(spec -> grant(spec, named.apply(spec)));
      wildcards.of(entry, this::note).forEach(resource -> grant(entry.shared(), resource));
      if (!entry.shared().namespaceSelector().isEmpty()) {
        selectsNamespaces = true;
        note(
            entry.key("namespace-selector")
                + ": RBAC cannot choose namespaces by label, and one cluster-wide watch serves"
                + " them all, so the rules cover every namespace");
      }
    }
    if (selectsNamespaces) {
      in(CLUSTER_WIDE).append(rule("", "namespaces", List.of(), "list", "watch"));
    }
    if (anyCrd || !crds.isEmpty()) {
      List<String> names = anyCrd ? List.of() : crds;
      in(CLUSTER_WIDE)
          .append("  # Only for kubectl's columns: without it, tables show name and age.\n")
          .append(anyCrd ? "  # It covers every CRD, since resourceNames takes no wildcard.\n" : "")
          .append(rule("apiextensions.k8s.io", "customresourcedefinitions", names, "get"));
    }
    if (settings.authenticates()) {
      in(CLUSTER_WIDE)
          .append(rule("authentication.k8s.io", "tokenreviews", List.of(), "create"))
          .append(rule("authorization.k8s.io", "subjectaccessreviews", List.of(), "create"));
    }
    ObjectKey fleet = settings.skim().fleet().orElse(null);
    if (fleet != null) {
      in(fleet.namespace())
          .append(rule(LEASES_GROUP, "leases", List.of(), LEASE_VERBS.toArray(String[]::new)));
    }
  }

  private void grant(ResourceSpec spec, GroupResource resource) {
    String plural = resource.plural();
    String group = resource.group();
    List<String> names = Stream.ofNullable(spec.onlyName()).toList();
    for (String scope : spec.namespaces().isEmpty() ? List.of(CLUSTER_WIDE) : spec.namespaces()) {
      in(scope).append(rule(group, plural, names, "list", "watch"));
    }
    if (group.contains(".") && !BUILT_IN_GROUP.matcher(group).matches()) {
      anyCrd |= plural.equals(WildcardTargets.ALL);
      crds.add(plural + "." + group);
    }
  }

  private StringBuilder in(String scope) {
    return rules.computeIfAbsent(scope, unused -> new StringBuilder());
  }

  private void note(String text) {
    String line = Findings.printable(text);
    notes.accept(line);
    comments.append("# ").append(line).append('\n');
  }

  /** A ClusterRole and a Role for each namespace, as far as they are needed, and any bindings. */
  String yaml(String name, @Nullable ServiceAccount account) {
    StringJoiner documents = new StringJoiner("---\n");
    for (String scope : rules.keySet()) {
      String kind = scope.equals(CLUSTER_WIDE) ? "ClusterRole" : "Role";
      documents.add(head(kind, name, scope) + "rules:\n" + rules.get(scope));
      if (account != null) {
        documents.add(head(kind + "Binding", name, scope) + binding(kind, name, account));
      }
    }
    return comments + documents.toString();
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

  private static String binding(String kind, String name, ServiceAccount account) {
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
        .formatted(
            kind, Json.quote(name), Json.quote(account.namespace()), Json.quote(account.name()));
  }
}
