package dev.kubeskim.cli;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.Store;
import dev.kubeskim.meta.ResourceAttributes;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.ServiceAccount;
import dev.kubeskim.upstream.ClusterReader;
import dev.kubeskim.upstream.ClusterReader.RefusedException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Asks the apiserver what an account, or our own user, may do. */
final class Rights {
  private final ClusterReader cluster;
  private final @Nullable ServiceAccount account;
  private final Findings findings;
  private final Map<ResourceAttributes, Boolean> clusterWide = new HashMap<>();
  private boolean reviewable = true;

  Rights(ClusterReader cluster, @Nullable ServiceAccount account, Findings findings) {
    this.cluster = cluster;
    this.account = account;
    this.findings = findings;
  }

  /** The verbs that the store's reflector needs, and lacks. */
  List<String> missing(Store store, ResourceType type) throws IOException {
    String name = requireNonNullElse(store.resource().spec().onlyName(), "");
    List<String> missing = new ArrayList<>();
    for (String verb : List.of("list", "watch")) {
      // One review usually settles all of a resource's namespaces.
      String namespace = store.namespace();
      if (!allowsEverywhere(action(verb, type, "", name))
          && (namespace == null || !allows(action(verb, type, namespace, name)))) {
        missing.add(verb);
      }
    }
    return missing;
  }

  /** Tests the rights that {@code skim.auth.mode=kubernetes} needs. */
  void checkReviews() throws IOException {
    checkCreate("authentication.k8s.io", "tokenreviews");
    checkCreate("authorization.k8s.io", "subjectaccessreviews");
  }

  /** Tests the rights that {@code skim.fleet} needs. */
  void checkLeases(String namespace) throws IOException {
    List<String> missing = new ArrayList<>();
    for (String verb : Rbac.LEASE_VERBS) {
      if (!allows(
          new ResourceAttributes(verb, Rbac.LEASES_GROUP, "v1", "leases", "", namespace, ""))) {
        missing.add(verb);
      }
    }
    if (!missing.isEmpty()) {
      findings.mistake(
          "skim.fleet: " + lack(String.join(" or ", missing) + " Leases in " + namespace));
    }
  }

  private void checkCreate(String group, String plural) throws IOException {
    if (!allows(new ResourceAttributes("create", group, "v1", plural, "", "", ""))) {
      findings.mistake("skim.auth.mode: " + lack("create " + plural + "." + group));
    }
  }

  /** Says that a right is missing, and how to mend that. */
  String lack(String action) {
    return "%s may not %s; kube-skim rbac prints the rules"
        .formatted(account == null ? "this user" : account, action);
  }

  private static ResourceAttributes action(
      String verb, ResourceType type, String namespace, String name) {
    return new ResourceAttributes(
        verb, type.group(), type.version(), type.plural(), "", namespace, name);
  }

  private boolean allowsEverywhere(ResourceAttributes action) throws IOException {
    Boolean known = clusterWide.get(action);
    boolean allowed = known != null ? known : allows(action);
    clusterWide.put(action, allowed);
    return allowed;
  }

  /**
   * True too if the kubeconfig's server makes no reviews, as another kube-skim does not. That is
   * said once.
   */
  private boolean allows(ResourceAttributes action) throws IOException {
    try {
      return !reviewable || cluster.allows(account, action);
    } catch (RefusedException e) {
      reviewable = false;
      if (e.code() == 429 || e.code() >= 500) {
        findings.failure("rights are not tested: " + e.getMessage());
      } else if (account != null) {
        findings.mistake("--service-account: its rights cannot be tested: " + e.getMessage());
      } else {
        findings.warning("no right but that to list is tested: " + e.getMessage());
      }
      return true;
    }
  }
}
