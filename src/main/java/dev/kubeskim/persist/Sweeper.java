package dev.kubeskim.persist;

import static java.util.stream.Collectors.toSet;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.meta.ResourceType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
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
        if (!wanted.contains(file)
            && headerIfOfOurServer(file).isPresent()
            && folder.delete(file)) {
          LOG.infof("deleted %s: no cached resource has a use for it", file);
        }
      }
      folder.deleteLeftovers();
    } catch (IOException | UncheckedIOException e) {
      LOG.warnf("cannot tidy %s: %s", folder.path(), e);
    }
  }

  /** What the files hold, so that a wildcard can claim them before discovery has answered. */
  List<ResourceType> types() {
    try {
      return folder.snapshots().stream()
          .sorted()
          .flatMap(file -> headerIfOfOurServer(file).stream())
          .map(Header::type)
          .toList();
    } catch (IOException | UncheckedIOException e) {
      LOG.warnf("cannot read %s: %s", folder.path(), e);
      return List.of();
    }
  }

  private Optional<Header> headerIfOfOurServer(Path file) {
    try (FileChannel opened = FileChannel.open(file, LinkOption.NOFOLLOW_LINKS)) {
      return Optional.of(SnapshotFile.headerOf(opened))
          .filter(header -> origin.hasServerOf(header.origin()));
    } catch (IOException | RuntimeException unreadable) {
      return Optional.empty();
    }
  }
}
