package dev.kubeskim.forward;

import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.ApiRequest;
import dev.kubeskim.request.RequestInfo;
import dev.kubeskim.request.Target;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What the {@link Dispatcher} has decided to do with a request. */
public sealed interface Route {
  /** The right that the caller must be seen to have first, or null if a valid token is enough. */
  @Nullable RequestInfo reviewed();

  /**
   * Answer from a cache.
   *
   * @param inFull whether the client takes us for the apiserver, and must get no partial answer
   */
  record Cache(ApiRequest.Read read, boolean inFull) implements Route {
    @Override
    public @Nullable RequestInfo reviewed() {
      return read.reviewed();
    }
  }

  /** Answer with a document of our own, such as discovery of what is cached. */
  record Document(String path) implements Route {
    @Override
    public @Nullable RequestInfo reviewed() {
      return null;
    }
  }

  /** Answer with a {@code Status}. */
  record Refusal(@Nullable RequestInfo reviewed, StatusException reason) implements Route {}

  /**
   * Pass it on. The apiserver authorizes it, so a review of ours is mostly not needed.
   *
   * @param inOutage the next best answer, if there is one
   */
  record Apiserver(
      Target target, Reason reason, @Nullable RequestInfo reviewed, @Nullable Route inOutage)
      implements Route {}

  /** Why a request is forwarded. */
  enum Reason {
    /** No cache has the resource in that version. */
    UNCACHED,
    /** It reaches beyond the cache's namespaces or selectors. */
    SCOPE,
    /** The cache cannot answer in that form, at that version, or with that field selector. */
    QUERY,
    SUBRESOURCE,
    /** Our review found no right, and the apiserver has the last word. */
    DENIED,
    WRITE,
    /** Discovery, OpenAPI, or another path that names no objects. */
    DOCUMENT;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
