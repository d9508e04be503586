package dev.kubeskim.testbed;

import java.util.List;
import java.util.Map;

/** An RBAC rule on one resource. With no {@code names} it covers every object. */
public record Rule(String group, String resource, List<String> verbs, List<String> names) {
  public static Rule of(String group, String resource, String... verbs) {
    return new Rule(group, resource, List.of(verbs), List.of());
  }

  public Rule named(String... names) {
    return new Rule(group, resource, verbs, List.of(names));
  }

  Map<String, ?> toPolicyRule() {
    return Map.of(
        "apiGroups",
        List.of(group),
        "resources",
        List.of(resource),
        "verbs",
        verbs,
        "resourceNames",
        names);
  }
}
