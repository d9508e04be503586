package dev.kubeskim.testbed;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** A folder with one file, laid out and updated as a kubelet does for a mounted ConfigMap. */
public record ConfigMapVolume(Path folder, String key) {
  /** Writes a new hidden folder, points {@code ..data} at it, and deletes the old one. */
  public ConfigMapVolume update(String... lines) {
    Unchecked.run(
        () -> {
          Path data = folder.resolve("..data");
          Path old = Files.exists(data) ? data.toRealPath() : null;
          Path next = Files.createTempDirectory(folder, "..");
          Files.writeString(next.resolve(key), String.join("\n", lines));
          Path link = Files.createSymbolicLink(folder.resolve("..data_tmp"), next.getFileName());
          Files.move(link, data, ATOMIC_MOVE);
          if (!Files.exists(folder.resolve(key), LinkOption.NOFOLLOW_LINKS)) {
            Files.createSymbolicLink(folder.resolve(key), Path.of("..data", key));
          }
          if (old != null) {
            Files.delete(old.resolve(key));
            Files.delete(old);
          }
        });
    return this;
  }
}
