package dev.kubeskim.meta;

import dev.kubeskim.json.Json;
import org.jspecify.annotations.Nullable;

/**
 * A list's {@code metadata}.
 *
 * @param remaining how many objects later pages have, where that is known
 */
public record ListMeta(long version, @Nullable String continueToken, @Nullable Long remaining) {
  public static ListMeta at(long version) {
    return new ListMeta(version, null, null);
  }

  public String toJson() {
    return "{"
        + (continueToken == null ? "" : "\"continue\":" + Json.quote(continueToken) + ",")
        + (remaining == null ? "" : "\"remainingItemCount\":" + remaining + ",")
        + ("\"resourceVersion\":\"" + version + "\"}");
  }
}
