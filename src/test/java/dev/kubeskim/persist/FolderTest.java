package dev.kubeskim.persist;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.config.Variables;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderTest {
  @Test
  void theLongestNamesOfOneEntryGetFilesOfTheirOwnInTheFolder(@TempDir Path home)
      throws IOException {
    String common = "widgets." + "long.".repeat(48);
    String lines =
        "p.resource=%sa.io,%sb.io;p.namespaces=%s".formatted(common, common, "n".repeat(63));
    Folder folder = Folder.at(home);

    for (var spec : Variables.ofEntries(home, lines).resources()) {
      Path file = folder.fileOf(new CachedResource(spec, Ticker.systemTicker()).stores().get(0));
      folder.replace(file, unused -> {});
    }

    assertThat(folder.snapshots()).hasSize(2);
  }
}
