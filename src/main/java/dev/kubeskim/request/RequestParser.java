package dev.kubeskim.request;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.json.Json;
import dev.kubeskim.memory.RepeatFilter;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.selector.FieldSelector;
import io.vertx.core.http.HttpMethod;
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

  private record Entry(String url, @Nullable String accept, ApiRequest.Read request) {}

  private final @Nullable Entry[] slots = new Entry[SLOTS];
  private final RepeatFilter repeats = new RepeatFilter();

  public ApiRequest parse(HttpServerRequest http, @Nullable String accept) {
    HttpMethod method = http.method();
    String url = http.uri();
    int slot = Math.floorMod(url.hashCode(), SLOTS);
    Entry known = slots[slot];
    if (known != null
        && known.url().equals(url)
        && Objects.equals(known.accept(), accept)
        && known.request().target().method().equals(method)) {
      return known.request();
    }
    ApiRequest request = parse(method, http.path(), requireNonNullElse(http.query(), ""), accept);
    int length = url.length() + (accept == null ? 0 : accept.length());
    if (request instanceof ApiRequest.Read read
        && length <= MAX_REMEMBERED_LENGTH
        && repeats.isRepeat(url.hashCode())) {
      slots[slot] = new Entry(url, accept, read);
    }
    return request;
  }

  /** The query is empty if there is none. */
  public static ApiRequest parse(
      HttpMethod method, String path, String query, @Nullable String accept) {
    Target target = null;
    RequestInfo reviewed = null;
    try {
      QueryParameters parameters = new QueryParameters(query);
      target = Target.of(method, path, query, parameters);
      if (!target.verb().isRead()) {
        return write(target);
      }
      // A cache takes fewer paths than the apiserver does.
      ResourcePath.checkSegments(path);
      boolean manyKinds = target.segments().equals(ResourceSet.PATH);
      ResourcePath resource = manyKinds ? ResourcePath.ofMany(parameters) : target.resource();
      if (resource == null) {
        return new ApiRequest.NonResource(path, target);
      }
      Verb verb = manyKinds ? Target.readVerb(resource, parameters) : target.verb();
      RequestInfo info = RequestInfo.of(resource, verb, parameters);
      // Such a caller may well lack the right to the whole, and must still be told of a mistake.
      reviewed = manyKinds || parameters.isOn("allowedOnly") ? null : info;
      ReadOptions options = new ReadOptionsParser(info, parameters, manyKinds).parse(accept);
      return new ApiRequest.Read(info, options, parameters.warnings(), target);
    } catch (StatusException e) {
      return new ApiRequest.Invalid(reviewed, e, target);
    }
  }

  private static ApiRequest write(Target target) {
    ResourcePath resource = target.resource();
    if (resource == null || target.verb() == Verb.OTHER) {
      String what = Json.cite(target.method().name());
      return new ApiRequest.Invalid(
          null, StatusException.methodNotAllowed("kube-skim takes no " + what + " here"), null);
    }
    return new ApiRequest.Write(
        new RequestInfo(resource, target.verb(), FieldSelector.EVERYTHING), target);
  }
}
