package dev.kubeskim.testbed;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** A ServiceAccount, which must exist. */
public record Account(ControlPlane cluster, String namespace, String name) {
  private static final String RBAC = "rbac.authorization.k8s.io";

  /** Rights that were given. */
  public interface Grant {
    /** Takes them back and waits until the apiserver denies them; no other grant may overlap. */
    void revoke();
  }

  public String username() {
    return "system:serviceaccount:" + namespace + ":" + name;
  }

  /** A new token, by default for the apiserver's audience. */
  public String token(String... audiences) {
    return requestToken(Map.of("audiences", List.of(audiences)));
  }

  /** A new token from any TokenRequest spec, such as one with a {@code boundObjectRef}. */
  public String requestToken(Object spec) {
    String path = "/api/v1/namespaces/%s/serviceaccounts/%s/token".formatted(namespace, name);
    return cluster
        .admin()
        .post(path, Map.of("spec", Json.json(spec)))
        .ok()
        .json()
        .at("/status/token")
        .asText();
  }

  public Path kubeconfig() {
    return cluster.kubeconfig(cluster.url(), token());
  }

  /** Binds a ClusterRole, and waits until it is in force. */
  public Grant grant(Rule... rules) {
    return grantIn("", rules);
  }

  /** Binds a Role, and waits until it is in force. */
  public Grant grantIn(String scope, Rule... rules) {
    String kind = scope.isEmpty() ? "ClusterRole" : "Role";
    String role = Scratch.name("grant");
    rbac(kind)
        .create(scope, role, Map.of("rules", Stream.of(rules).map(Rule::toPolicyRule).toList()));
    Resource bindings = rbac(kind + "Binding");
    bindings.create(
        scope,
        role,
        Map.of(
            "roleRef", Map.of("apiGroup", RBAC, "kind", kind, "name", role),
            "subjects",
                List.of(Map.of("kind", "ServiceAccount", "namespace", namespace, "name", name))));
    Eventually.await().until(() -> Stream.of(rules).allMatch(rule -> may(scope, rule)));
    return () -> {
      bindings.delete(scope, role);
      Eventually.await().until(() -> Stream.of(rules).noneMatch(rule -> may(scope, rule)));
    };
  }

  /** Asks the apiserver about the rule's first verb and name. */
  private boolean may(String scope, Rule rule) {
    Map<String, String> attributes =
        Map.of(
            "namespace",
            scope,
            "group",
            rule.group(),
            "resource",
            rule.resource(),
            "verb",
            rule.verbs().get(0),
            "name",
            rule.names().stream().findFirst().orElse(""));
    Map<String, ?> review =
        Map.of("spec", Map.of("user", username(), "resourceAttributes", attributes));
    return cluster
        .admin()
        .post("/apis/authorization.k8s.io/v1/subjectaccessreviews", review)
        .ok()
        .json()
        .at("/status/allowed")
        .asBoolean();
  }

  private Resource rbac(String kind) {
    return cluster.resource(RBAC + "/v1", kind, kind.toLowerCase(Locale.ROOT) + "s");
  }
}
