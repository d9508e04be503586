package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/**
 * What {@code Skim-Chain} tells a kube-skim that reads from this one. It asks by sending a header
 * of the same name.
 *
 * @param version that of the cache when it answered
 * @param content the {@link Reach#checksum} at that version of what the request needs the right to
 */
public record ChainHeader(UpstreamShape shape, long version, long content) {
  public static final String NAME = "Skim-Chain";

  /**
   * What a probe selects. Any name would do: an upstream finds it in an index, and keeps nothing
   * for a second page. It speaks for all names, and so needs the right to all.
   */
  public static final String PROBED_NAME = "kube-skim-probe";

  /** By default, nginx takes 4 KiB of a reply's headers. */
  private static final int MAX_LENGTH = 3 << 10;

  /** {@code name} is the one that access was reviewed for, or empty for all. */
  public static ChainHeader of(CacheShape shape, List<View> views, Filter asked, String name) {
    String namespace = asked.onlyNamespace();
    Reach reach = new Reach(namespace, name.isEmpty() ? null : name);
    return new ChainHeader(shape.asUpstream(), View.lowestVersion(views), reach.checksum(views));
  }

  /** JSON in printable ASCII. Paths that would make it too long are left out, and it says so. */
  public String encode() {
    String whole = encode(shape);
    return whole.length() <= MAX_LENGTH ? whole : encode(shape.withoutPaths());
  }

  private String encode(UpstreamShape told) {
    Map<String, Object> members = told.asJson();
    members.put("version", version);
    members.put("content", HexFormat.of().toHexDigits(content));
    StringBuilder text = new StringBuilder();
    new String(Json.encode(members), UTF_8)
        .chars()
        .forEach(c -> text.append(c > '~' ? "\\u%04x".formatted(c) : Character.toString(c)));
    return text.toString();
  }

  /** Reads it beside the two headers of the shape, or throws {@link IllegalArgumentException}. */
  public static ChainHeader parse(String trimmed, String scope, String text) {
    JsonValue json = Json.parse(text.getBytes(UTF_8));
    BigDecimal version = json.get("version").number();
    if (version == null) {
      throw new IllegalArgumentException("the reply's " + NAME + " makes no sense");
    }
    return new ChainHeader(
        UpstreamShape.of(trimmed, scope, json),
        version.longValue(),
        HexFormat.fromHexDigitsToLong(json.get("content").text()));
  }
}
