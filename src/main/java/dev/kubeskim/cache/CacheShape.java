package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.json.Json;
import dev.kubeskim.meta.Verb;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a cache differs from the apiserver's own content, by its own settings and by those of any
 * upstream. What does not apply is empty.
 *
 * @param trimmed the kinds of trimming, as {@code Skim-Trimmed} names them
 * @param scope the namespaces and selectors, query-encoded as in {@code Skim-Scope}
 * @param digest equal in any two processes whose caches hold the same bytes at each version
 * @param upstreams more than one only while its stores move from one shape to another
 */
public record CacheShape(
    String trimmed, String scope, long digest, ResourceSpec spec, List<UpstreamShape> upstreams) {
  static final String NAMESPACES = "namespaces";
  static final String NAMESPACE_SELECTOR = "namespaceSelector";

  /** The shape with these of the resource's {@code namespaces}, and no upstream. */
  public static CacheShape of(ResourceSpec spec, List<String> namespaces) {
    Retention retention = spec.retention();
    List<Object> content =
        List.of(
            FieldPath.sortedTexts(retention.keep()),
            FieldPath.sortedTexts(retention.dropped()),
            retention.stripsAllBookkeeping(),
            scope(spec, namespaces.stream().sorted().toList()));
    return new CacheShape(
        String.join(",", retention.kinds()),
        scope(spec, namespaces),
        Fingerprint.of(Json.encode(content)),
        spec,
        List.of());
  }

  private static String scope(ResourceSpec spec, List<String> namespaces) {
    List<String> scope = new ArrayList<>();
    if (!namespaces.isEmpty()) {
      scope.add(parameter(NAMESPACES, String.join(",", namespaces)));
    }
    if (!spec.namespaceSelector().isEmpty()) {
      scope.add(parameter(NAMESPACE_SELECTOR, spec.namespaceSelector()));
    }
    scope.addAll(spec.selectorParameters());
    return String.join("&", scope);
  }

  /** This shape, which must have no upstream, for objects that come from these. */
  public CacheShape behind(List<UpstreamShape> above) {
    if (above.isEmpty()) {
      return this;
    }
    Stream<String> kinds =
        Stream.concat(Stream.of(trimmed), above.stream().map(UpstreamShape::trimmed));
    List<Long> digests = above.stream().map(UpstreamShape::digest).sorted().toList();
    return new CacheShape(
        allTrimming(kinds),
        above.stream().map(UpstreamShape::scope).reduce(scope, CacheShape::narrowed),
        Fingerprint.of(Json.encode(List.of(digest, digests))),
        spec,
        above);
  }

  /** Several values of {@link #trimmed} as one. */
  public static String allTrimming(Stream<String> each) {
    List<String> kinds = each.distinct().flatMap(text -> Stream.of(text.split(",", -1))).toList();
    return Stream.of("bookkeeping", "keep", "drop").filter(kinds::contains).collect(joining(","));
  }

  /** Our namespaces are among the upstream's. Of two selectors, both must hold. */
  private static String narrowed(String ours, String theirs) {
    Map<String, String> both = parameters(ours);
    parameters(theirs)
        .forEach(
            (name, value) ->
                both.merge(
                    name,
                    value,
                    (a, b) -> name.equals(NAMESPACES) || a.equals(b) ? a : b + "," + a));
    return encoded(both);
  }

  /** The {@link #scope} for a caller who must hear of no namespaces but these. */
  public String scopeWithin(Set<String> allowed) {
    Map<String, String> told = parameters(scope);
    told.computeIfPresent(
        NAMESPACES,
        (name, listed) ->
            Stream.of(listed.split(",", -1)).filter(allowed::contains).collect(joining(",")));
    return encoded(told);
  }

  private static String encoded(Map<String, String> scope) {
    return scope.entrySet().stream()
        .map(each -> parameter(each.getKey(), each.getValue()))
        .collect(joining("&"));
  }

  private static String parameter(String name, String value) {
    return URLEncoder.encode(name, UTF_8) + "=" + URLEncoder.encode(value, UTF_8);
  }

  static Map<String, String> parameters(String scope) {
    Map<String, String> parameters = new LinkedHashMap<>();
    for (String parameter : scope.split("&", -1)) {
      String[] parts = parameter.split("=", 2);
      if (parts.length == 2) {
        parameters.put(parts[0], URLDecoder.decode(parts[1], UTF_8));
      }
    }
    return parameters;
  }

  /** The end of a sentence that says why some values at the path may be missing, or null. */
  public @Nullable String hides(FieldPath path) {
    return hiddenBy(retention -> retention.hides(path));
  }

  /** The same if all that is under the path may be. */
  public @Nullable String hidesAllOf(FieldPath path) {
    return hiddenBy(retention -> retention.hidesAllOf(path));
  }

  /** The setting, ours or an upstream's, by which a write of this verb could lose fields. */
  public @Nullable String endangers(Verb write) {
    String own = spec.retention().endangers(write);
    if (own != null) {
      return spec.key(own);
    }
    for (UpstreamShape upstream : upstreams) {
      String theirs = upstream.endangers(write);
      if (theirs != null) {
        return "the upstream's " + theirs;
      }
    }
    return null;
  }

  private @Nullable String hiddenBy(Function<Retention, @Nullable String> rule) {
    String setting = rule.apply(spec.retention());
    return setting != null ? "is trimmed away by " + spec.key(setting) : hiddenUpstream(rule);
  }

  private @Nullable String hiddenUpstream(Function<Retention, @Nullable String> rule) {
    for (UpstreamShape upstream : upstreams) {
      String how = upstream.hides(rule);
      if (how != null) {
        return how;
      }
    }
    return null;
  }

  /** A line for each path of {@code keep} and {@code indexes} that an upstream does not supply. */
  public List<String> unsupplied() {
    List<String> lines = new ArrayList<>();
    for (FieldPath path : spec.retention().keep()) {
      note(lines, "keep", path, hiddenUpstream(retention -> retention.hidesAllOf(path)));
    }
    for (FieldPath path : spec.indexes()) {
      note(lines, "indexes", path, hiddenUpstream(retention -> retention.hides(path)));
    }
    return lines;
  }

  private void note(List<String> lines, String setting, FieldPath path, @Nullable String how) {
    if (how != null) {
      lines.add(spec.key(setting) + ": " + path + " " + how);
    }
  }

  /** What this is to a kube-skim that reads from us. */
  public UpstreamShape asUpstream() {
    Stream<Retention> above = upstreams.stream().flatMap(each -> each.retentions().stream());
    return new UpstreamShape(
        trimmed,
        scope,
        digest,
        Stream.concat(Stream.of(spec.retention()), above).distinct().toList(),
        upstreams.stream().anyMatch(UpstreamShape::vague));
  }
}
