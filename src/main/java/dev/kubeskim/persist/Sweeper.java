package dev.kubeskim.persist;

import static java.util.stream.Collectors.toSet;

import dev.kubeskim.cache.CachedResource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jboss.logging.Logger;

/** Deletes the files that the settings have no more use for, and never somebody else's. */
record Sweeper(Folder folder, Origin origin) {
  private static final Logger LOG = Logger.getLogger(Sweeper.class);

  void sweep(List<CachedResource> served) {
    Set<Path> wanted =
        served.stream()
            .filter(resource -> resource.spec().mayPersist())
            .flatMap(resource -> resource.stores().stream())
            .map(folder::fileOf)
            .collect(toSet());
    try {
      for (Path file : folder.snapshots()) {
        if (!wanted.contains(file) && isOfOurServer(file) && folder.delete(file)) {
          LOG.infof("deleted %s: the settings no longer call for it", file);
        }
      }
      folder.deleteLeftovers();
    } catch (IOException | UncheckedIOException e) {
      LOG.warnf("cannot tidy %s: %s", folder.path(), e);
    }
  }

  private boolean isOfOurServer(Path file) {
    try (FileChannel opened = FileChannel.open(file, LinkOption.NOFOLLOW_LINKS)) {
      return origin.hasServerOf(SnapshotFile.headerOf(opened).origin());
    } catch (IOException | RuntimeException unreadable) {
      return false;
    }
  }
}
