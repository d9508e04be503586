package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.json.Json;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;

/**
 * How a cache differs from the apiserver's own content. What does not apply is empty.
 *
 * @param trimmed the kinds of trimming, as {@code Skim-Trimmed} names them
 * @param scope the namespaces and selectors, query-encoded as in {@code Skim-Scope}
 * @param digest equal in any two processes whose caches hold the same bytes at each version
 */
public record CacheShape(String trimmed, String scope, long digest) {
  /** The shape with these of the resource's {@code namespaces}. */
  public static CacheShape of(ResourceSpec spec, List<String> namespaces) {
    Retention retention = spec.retention();
    List<Object> content =
        List.of(
            sorted(retention.keep()),
            sorted(retention.drop()),
            retention.stripBookkeeping(),
            scope(spec, namespaces.stream().sorted().toList()));
    return new CacheShape(
        String.join(",", retention.kinds()),
        scope(spec, namespaces),
        Fingerprint.of(Json.encode(content)));
  }

  private static String scope(ResourceSpec spec, List<String> namespaces) {
    List<String> scope = new ArrayList<>();
    if (!namespaces.isEmpty()) {
      scope.add("namespaces=" + URLEncoder.encode(String.join(",", namespaces), UTF_8));
    }
    if (!spec.namespaceSelector().isEmpty()) {
      scope.add("namespaceSelector=" + URLEncoder.encode(spec.namespaceSelector(), UTF_8));
    }
    scope.addAll(spec.selectorParameters());
    return String.join("&", scope);
  }

  private static List<String> sorted(List<FieldPath> paths) {
    return paths.stream().map(FieldPath::toString).sorted().distinct().toList();
  }
}
