package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;

/**
 * How a cache differs from the apiserver's own content. What does not apply is empty.
 *
 * @param trimmed the kinds of trimming, as {@code Skim-Trimmed} names them
 * @param scope the namespaces and selectors, query-encoded as in {@code Skim-Scope}
 */
public record CacheShape(String trimmed, String scope) {
  /** The shape with these of the resource's {@code namespaces}. */
  public static CacheShape of(ResourceSpec spec, List<String> namespaces) {
    List<String> scope = new ArrayList<>();
    if (!namespaces.isEmpty()) {
      scope.add("namespaces=" + URLEncoder.encode(String.join(",", namespaces), UTF_8));
    }
    if (!spec.namespaceSelector().isEmpty()) {
      scope.add("namespaceSelector=" + URLEncoder.encode(spec.namespaceSelector(), UTF_8));
    }
    scope.addAll(spec.selectorParameters());
    return new CacheShape(String.join(",", spec.retention().kinds()), String.join("&", scope));
  }
}
