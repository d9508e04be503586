package dev.kubeskim.request;

import dev.kubeskim.memory.RepeatFilter;
import dev.kubeskim.meta.StatusException;
import io.vertx.core.http.HttpServerRequest;
import jakarta.inject.Singleton;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Parses requests, and remembers the result for short URLs that clients keep asking for. A URL has
 * one slot, which the latest takes. Entries are immutable, so event loops share them with no lock.
 */
@Singleton
public final class RequestParser {
  private static final int SLOTS = 256;
  private static final int MAX_REMEMBERED_LENGTH = 512;

  private record Entry(String url, @Nullable String accept, ApiRequest request) {}

  private final @Nullable Entry[] slots = new Entry[SLOTS];
  private final RepeatFilter repeats = new RepeatFilter();

  public ApiRequest parse(HttpServerRequest http, @Nullable String accept) {
    String url = http.uri();
    int slot = Math.floorMod(url.hashCode(), SLOTS);
    Entry known = slots[slot];
    if (known != null && known.url().equals(url) && Objects.equals(known.accept(), accept)) {
      return known.request();
    }
    ApiRequest request = parse(http.path(), http.query(), accept);
    int length = url.length() + (accept == null ? 0 : accept.length());
    boolean worthASlot = request instanceof ApiRequest.Read && length <= MAX_REMEMBERED_LENGTH;
    if (worthASlot && repeats.isRepeat(url.hashCode())) {
      slots[slot] = new Entry(url, accept, request);
    }
    return request;
  }

  private static ApiRequest parse(String path, @Nullable String query, @Nullable String accept) {
    RequestInfo info = null;
    try {
      ResourcePath resource = ResourcePath.parse(path);
      if (resource == null) {
        return new ApiRequest.NonResource(path);
      }
      QueryParameters parameters = new QueryParameters(query);
      info = RequestInfo.of(resource, parameters);
      ReadOptions options = new ReadOptionsParser(info, info.verb(), parameters).parse(accept);
      return new ApiRequest.Read(info, options, parameters.warnings());
    } catch (StatusException e) {
      return new ApiRequest.Invalid(info, e);
    }
  }
}
