package dev.kubeskim.request;

import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.StatusException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The forms that a response can take, chosen by {@code Accept} and the {@code format} parameter.
 */
public enum OutputFormat {
  OBJECTS("application/json"),
  TABLE("application/json;as=Table;v=v1;g=meta.k8s.io"),
  METADATA("application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io"),
  METADATA_LIST("application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io"),
  ROWS("application/json"),
  TSV("text/tab-separated-values; charset=utf-8"),
  PROMETHEUS("text/plain; version=0.0.4; charset=utf-8");

  private static final int MAX_ENTRIES = 32;

  private final String contentType;

  OutputFormat(String contentType) {
    this.contentType = contentType;
  }

  public String contentType() {
    return contentType;
  }

  public boolean isText() {
    return this == TSV || this == PROMETHEUS;
  }

  /** Whether it has rows of values, and so no place for a {@code continue} token. */
  public boolean isFlat() {
    return this == ROWS || isText();
  }

  /** Among the entries of the highest quality that are on offer, the first; or a 406. */
  public static OutputFormat negotiate(@Nullable String accept, List<OutputFormat> offered) {
    if (accept == null || accept.isBlank() || accept.equals("*/*")) {
      return offered.get(0);
    }
    OutputFormat best = null;
    double bestQuality = 0;
    for (String entry : accept.split(",", MAX_ENTRIES)) {
      String[] parts = entry.split(";", -1);
      Map<String, String> parameters = new HashMap<>();
      for (int i = 1; i < parts.length; i++) {
        String[] pair = parts[i].split("=", 2);
        parameters.put(pair[0].strip(), pair.length == 2 ? pair[1].strip() : "");
      }
      BigDecimal stated = JsonValue.number(parameters.getOrDefault("q", "1"));
      double quality = stated == null ? 0 : stated.doubleValue();
      String type = parts[0].strip().toLowerCase(Locale.ROOT);
      for (OutputFormat offer : offered) {
        if (quality > bestQuality && offer.satisfies(type, parameters)) {
          best = offer;
          bestQuality = quality;
        }
      }
    }
    if (best == null) {
      String types = String.join(", ", offered.stream().map(OutputFormat::contentType).toList());
      throw new StatusException(
          406, "NotAcceptable", "only the following media types are accepted: " + types);
    }
    return best;
  }

  private boolean satisfies(String type, Map<String, String> parameters) {
    boolean json = type.equals("application/json") || type.equals("application/*");
    boolean text =
        type.equals("text/*") || type.equals("text/plain") || contentType.startsWith(type + ";");
    if (!type.equals("*/*") && !(isText() ? text : json)) {
      return false;
    }
    String as = parameters.get("as");
    return as == null
        ? !contentType.contains(";as=")
        : contentType.endsWith(
            ";as=" + as + ";v=" + parameters.get("v") + ";g=" + parameters.get("g"));
  }
}
