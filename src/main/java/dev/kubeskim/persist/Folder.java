package dev.kubeskim.persist;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.nio.file.attribute.PosixFilePermission.GROUP_WRITE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_WRITE;
import static java.nio.file.attribute.PosixFilePermissions.asFileAttribute;

import dev.kubeskim.cache.Store;
import dev.kubeskim.json.Fingerprint;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The files in {@code skim.snapshot-dir}: their names, their owner, and how one takes another's
 * place. Other processes may use the folder at the same time, and other users may write to it.
 *
 * @param user who this process runs as
 */
record Folder(Path path, UserPrincipal user) {
  private static final String SUFFIX = ".snapshot";

  /** What is left of 255 bytes beside a namespace and the suffixes of an unfinished file. */
  private static final int LONGEST_NAME = 140;

  private static final Pattern UNFINISHED = Pattern.compile(".+\\.snapshot\\.[0-9a-f-]{36}\\.tmp");
  private static final Set<PosixFilePermission> PRIVATE_FILE =
      PosixFilePermissions.fromString("rw-------");
  private static final Set<PosixFilePermission> PRIVATE_FOLDER =
      PosixFilePermissions.fromString("rwx------");

  /** Writes a new file's bytes. */
  interface Content {
    void writeTo(FileChannel file) throws IOException;
  }

  static Folder at(Path path) throws IOException {
    // In a container the user seldom has a name.
    Path self = Path.of("/proc/self");
    return new Folder(
        path,
        Files.exists(self)
            ? Files.getOwner(self)
            : path.getFileSystem()
                .getUserPrincipalLookupService()
                .lookupPrincipalByName(System.getProperty("user.name")));
  }

  Path fileOf(Store store) {
    String namespace = store.namespace() == null ? "" : "@" + store.namespace();
    return path.resolve(escaped(store.resource().spec().name()) + namespace + SUFFIX);
  }

  /** No NAME has a percent sign or a tilde, so this gives no two resources the same file. */
  private static String escaped(String name) {
    String escaped = name.replace("/", "%2F");
    if (escaped.equals(name) || escaped.length() <= LONGEST_NAME) {
      return escaped;
    }
    String hash = "~" + HexFormat.of().toHexDigits(Fingerprint.of(name.getBytes(UTF_8)));
    return escaped.substring(0, LONGEST_NAME - hash.length()) + hash;
  }

  /** Opens a file for reading, if nobody else can have written it. */
  FileChannel open(Path file) throws IOException {
    PosixFileAttributes checked = attributes(file);
    if (!isOurs(checked)) {
      throw new UnusableFileException("it is not a regular file that belongs to this user");
    }
    if (Stream.of(GROUP_WRITE, OTHERS_WRITE).anyMatch(checked.permissions()::contains)) {
      throw new UnusableFileException("it is writable by others");
    }
    FileChannel opened = FileChannel.open(file, READ, NOFOLLOW_LINKS);
    try {
      if (Objects.equals(checked.fileKey(), attributes(file).fileKey())) {
        return opened;
      }
    } catch (IOException e) {
      opened.close();
      throw e;
    }
    opened.close();
    // Another process has just replaced it, and the new file needs the same checks.
    return open(file);
  }

  /** After a crash at any point, the name leads to the whole old file or the whole new one. */
  void replace(Path file, Content content) throws IOException {
    if (!Files.isDirectory(path)) {
      Files.createDirectories(path, asFileAttribute(PRIVATE_FOLDER));
    }
    Path unfinished = path.resolve(file.getFileName() + "." + UUID.randomUUID() + ".tmp");
    try (FileChannel out =
        FileChannel.open(unfinished, Set.of(CREATE_NEW, WRITE), asFileAttribute(PRIVATE_FILE))) {
      // The lock ends with the process, which tells others that the file is a leftover.
      out.lock();
      content.writeTo(out);
      out.force(true);
      Files.move(unfinished, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(unfinished);
    }
    try (FileChannel entries = FileChannel.open(path)) {
      entries.force(true);
    }
  }

  /** Puts a new stamp on the file. False if that is gone, is another by now, or is not private. */
  boolean restamp(Path file, Stamp stamp) throws IOException {
    try {
      PosixFileAttributes attributes = attributes(file);
      if (!isOurs(attributes) || !attributes.permissions().equals(PRIVATE_FILE)) {
        return false;
      }
      try (FileChannel opened = FileChannel.open(file, READ, WRITE, NOFOLLOW_LINKS)) {
        if (Stamp.read(opened).fileId() != stamp.fileId()) {
          return false;
        }
        stamp.write(opened);
        opened.force(false);
        return true;
      }
    } catch (NoSuchFileException | UnusableFileException e) {
      return false;
    }
  }

  /** Deletes a regular file that belongs to this user, and says whether there was one. */
  boolean delete(Path file) throws IOException {
    return isOurs(file) && Files.deleteIfExists(file);
  }

  /** This user's files that are named like snapshots. */
  List<Path> snapshots() throws IOException {
    return files().stream().filter(file -> file.toString().endsWith(SUFFIX)).toList();
  }

  /** Deletes what a process was writing when it died. */
  void deleteLeftovers() throws IOException {
    for (Path file : files()) {
      if (UNFINISHED.matcher(file.getFileName().toString()).matches()) {
        try (FileChannel opened = FileChannel.open(file, WRITE, NOFOLLOW_LINKS)) {
          if (opened.tryLock() != null) {
            Files.delete(file);
          }
        } catch (NoSuchFileException | OverlappingFileLockException writerLives) {
          // It has been finished since, or is still being written.
        }
      }
    }
  }

  private List<Path> files() throws IOException {
    if (!Files.isDirectory(path)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(path)) {
      return files.filter(this::isOurs).toList();
    }
  }

  private boolean isOurs(Path file) {
    try {
      return isOurs(attributes(file));
    } catch (IOException gone) {
      return false;
    }
  }

  private boolean isOurs(PosixFileAttributes file) {
    return file.isRegularFile() && file.owner().equals(user);
  }

  private static PosixFileAttributes attributes(Path file) throws IOException {
    return Files.readAttributes(file, PosixFileAttributes.class, NOFOLLOW_LINKS);
  }
}
