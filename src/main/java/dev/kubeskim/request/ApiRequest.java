package dev.kubeskim.request;

import dev.kubeskim.meta.StatusException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A parsed request. Nothing after the parser looks at the URL again. */
public sealed interface ApiRequest {
  /** What it does to which objects, as far as that is known. */
  default @Nullable RequestInfo info() {
    return null;
  }

  /**
   * The one right that the caller needs first, or null if being authenticated is enough for that.
   */
  default @Nullable RequestInfo reviewed() {
    return info();
  }

  /** What the apiserver would be asked, or null if this must not be sent there. */
  @Nullable Target target();

  /** A get, list or watch that would be valid on a cache. */
  record Read(RequestInfo info, ReadOptions options, List<String> warnings, Target target)
      implements ApiRequest {
    /** Whether only the caches can tell which rights it needs, so that its handler reviews them. */
    public boolean needsManyRights() {
      return options.allowedOnly() || options.resources() != null;
    }

    @Override
    public @Nullable RequestInfo reviewed() {
      return needsManyRights() ? null : info;
    }
  }

  /** A create, update, patch or delete. Its body is never looked at. */
  record Write(RequestInfo info, Target target) implements ApiRequest {}

  /** A read of a path that names no objects, such as discovery's. */
  record NonResource(String path, Target target) implements ApiRequest {}

  /** The reason is told only to a caller who passes authorization, as on the apiserver. */
  record Invalid(@Nullable RequestInfo info, StatusException reason, @Nullable Target target)
      implements ApiRequest {}
}
