package dev.kubeskim.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Certificates or a key: in a file, which may be renewed, or else in the kubeconfig itself.
 *
 * @param field what to call it in a message
 */
public record Pem(String field, @Nullable Path file, String data) {
  /** The text as it is now. */
  public Pem read() throws IOException {
    return file == null ? this : new Pem(field, null, new String(Files.readAllBytes(file), UTF_8));
  }

  @Override
  public String toString() {
    return field;
  }
}
