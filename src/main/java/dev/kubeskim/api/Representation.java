package dev.kubeskim.api;

import dev.kubeskim.json.JsonValue;
import io.vertx.core.http.HttpHeaders;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The forms that an answer can take, chosen by {@code Accept} and the {@code format} parameter. */
enum Representation {
  OBJECTS("application/json"),
  TABLE("application/json;as=Table;v=v1;g=meta.k8s.io"),
  METADATA("application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io"),
  METADATA_LIST("application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io"),
  ROWS("application/json"),
  TSV("text/tab-separated-values; charset=utf-8");

  private static final int MAX_ENTRIES = 32;

  private final String contentType;

  @SuppressWarnings("ImmutableEnumChecker") // It is never changed.
  private final CharSequence header;

  Representation(String contentType) {
    this.contentType = contentType;
    this.header = HttpHeaders.createOptimized(contentType);
  }

  CharSequence contentType() {
    return header;
  }

  /** Among the entries of the highest quality that are on offer, the first; or a 406. */
  static Representation negotiate(@Nullable String accept, List<Representation> offered) {
    if (accept == null || accept.isBlank() || accept.equals("*/*")) {
      return offered.get(0);
    }
    Representation best = null;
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
      for (Representation offer : offered) {
        if (quality > bestQuality && offer.satisfies(type, parameters)) {
          best = offer;
          bestQuality = quality;
        }
      }
    }
    if (best == null) {
      throw new StatusException(
          406,
          "NotAcceptable",
          "only the following media types are accepted: "
              + offered.stream()
                  .map(Representation::contentType)
                  .collect(Collectors.joining(", ")));
    }
    return best;
  }

  private boolean satisfies(String type, Map<String, String> parameters) {
    boolean json = type.equals("application/json") || type.equals("application/*");
    boolean text =
        type.equals("text/*") || type.equals("text/plain") || contentType.startsWith(type + ";");
    if (!type.equals("*/*") && !(this == TSV ? text : json)) {
      return false;
    }
    String as = parameters.get("as");
    return as == null
        ? !contentType.contains(";as=")
        : contentType.endsWith(
            ";as=" + as + ";v=" + parameters.get("v") + ";g=" + parameters.get("g"));
  }
}
