package dev.kubeskim.request;

import dev.kubeskim.meta.StatusException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A parsed request. Nothing after the parser looks at the URL again. */
public sealed interface ApiRequest {
  /** What the caller needs a right for, or null if being authenticated is enough. */
  default @Nullable RequestInfo info() {
    return null;
  }

  /** A valid get, list or watch. */
  record Read(RequestInfo info, ReadOptions options, List<String> warnings) implements ApiRequest {}

  /** A path that names no objects, such as discovery's. */
  record NonResource(String path) implements ApiRequest {}

  /** The reason is told only to a caller who passes authorization, as on the apiserver. */
  record Invalid(@Nullable RequestInfo info, StatusException reason) implements ApiRequest {}
}
