package dev.kubeskim.meta;

import java.util.List;

/** A ServiceAccount, and who the apiserver takes the holder of its token for. */
public record ServiceAccount(String namespace, String name) {
  public String username() {
    return "system:serviceaccount:" + this;
  }

  public List<String> groups() {
    return List.of(
        "system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated");
  }

  @Override
  public String toString() {
    return namespace + ":" + name;
  }
}
