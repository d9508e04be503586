package dev.kubeskim.cache;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.Verb;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The shape of the kube-skim that a store is filled from, which takes in those further up.
 *
 * @param trimmed its {@code Skim-Trimmed}
 * @param scope its {@code Skim-Scope}
 * @param digest see {@link CacheShape#digest}
 * @param vague whether it trims more than {@code retentions} says
 */
public record UpstreamShape(
    String trimmed, String scope, long digest, List<Retention> retentions, boolean vague) {
  private static final Retention LEAST = new Retention(List.of(ObjectMeta.NAME), List.of(), false);

  /** The shape of an upstream that tells no paths, as earlier releases do not. */
  public static UpstreamShape untold(String trimmed, String scope) {
    boolean vague = !trimmed.isEmpty() && !trimmed.equals("bookkeeping");
    return new UpstreamShape(
        trimmed,
        scope,
        Fingerprint.of(Json.encode(List.of(trimmed, scope))),
        List.of(new Retention(List.of(), List.of(), trimmed.contains("bookkeeping"))),
        vague);
  }

  /** Says how the upstream hides a path, by one of {@link Retention}'s rules, or gives null. */
  @Nullable String hides(Function<Retention, @Nullable String> rule) {
    for (Retention retention : retentions) {
      String setting = rule.apply(retention);
      if (setting != null) {
        return "is trimmed away by the upstream's " + setting;
      }
    }
    return vague && rule.apply(LEAST) != null
        ? "may be trimmed away by the upstream, which does not tell its paths"
        : null;
  }

  /** As {@link Retention#endangers}. */
  @Nullable String endangers(Verb write) {
    return retentions.stream()
        .map(retention -> retention.endangers(write))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(vague ? "keep or drop" : null);
  }

  /** The namespaces that it caches one by one. Empty if it does not. */
  public List<String> namespaces() {
    String listed = CacheShape.parameters(scope).get(CacheShape.NAMESPACES);
    return listed == null ? List.of() : List.of(listed.split(",", -1));
  }

  /** Whether objects may come and go with their namespace, and with no write. */
  public boolean selectsNamespaces() {
    return CacheShape.parameters(scope).containsKey(CacheShape.NAMESPACE_SELECTOR);
  }

  public UpstreamShape withoutPaths() {
    return new UpstreamShape(trimmed, scope, digest, List.of(), true);
  }

  /** All but {@code trimmed} and {@code scope}, which have headers of their own. */
  public Map<String, Object> asJson() {
    return Json.object(
        "digest", HexFormat.of().toHexDigits(digest),
        "retentions", retentions.stream().map(UpstreamShape::asJson).toList(),
        "vague", vague);
  }

  private static Map<String, Object> asJson(Retention retention) {
    return Json.object(
        "keep", FieldPath.sortedTexts(retention.keep()),
        "drop", FieldPath.sortedTexts(retention.dropped()),
        "stripBookkeeping", retention.stripsAllBookkeeping());
  }

  /** Reads {@link #asJson}, or throws {@link IllegalArgumentException}. */
  public static UpstreamShape of(String trimmed, String scope, JsonValue json) {
    if (!json.get("digest").isString() || !json.get("retentions").isArray()) {
      throw new IllegalArgumentException("the upstream's shape makes no sense");
    }
    return new UpstreamShape(
        trimmed,
        scope,
        HexFormat.fromHexDigitsToLong(json.get("digest").text()),
        json.get("retentions").elements().stream().map(UpstreamShape::retention).toList(),
        json.get("vague").isTrue());
  }

  private static Retention retention(JsonValue json) {
    return new Retention(
        json.get("keep").texts().stream().map(FieldPath::parse).toList(),
        json.get("drop").texts().stream().map(FieldPath::parse).toList(),
        json.get("stripBookkeeping").isTrue());
  }
}
