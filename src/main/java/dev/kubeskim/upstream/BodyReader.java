package dev.kubeskim.upstream;

import io.fabric8.kubernetes.client.http.HttpHeaders;
import java.io.IOException;

/**
 * Reads a reply's body as it arrives. It may throw {@link IllegalArgumentException} on nonsense.
 */
interface BodyReader<T> {
  /** Called first, if the reply is a success. */
  default void open(HttpHeaders headers) {}

  void read(byte[] chunk) throws IOException;

  /** What the whole body came to. */
  T end() throws IOException;

  /** Called once, however the reply ends. */
  default void close() {}
}
