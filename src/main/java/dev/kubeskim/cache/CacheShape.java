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
  static CacheShape of(ResourceSpec spec) {
    List<String> scope = new ArrayList<>(spec.selectorParameters());
    if (!spec.namespaces().isEmpty()) {
      scope.add(0, "namespaces=" + URLEncoder.encode(String.join(",", spec.namespaces()), UTF_8));
    }
    return new CacheShape(String.join(",", spec.retention().kinds()), String.join("&", scope));
  }
}
