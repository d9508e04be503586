package dev.kubeskim.persist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.kubeskim.cache.Contact;
import dev.kubeskim.persist.Machine.Service;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When files are written and deleted. The heartbeat is 30 s. */
class SaverTest {
  private Machine machine;

  @BeforeEach
  void setUp(@TempDir Path home) throws IOException {
    machine = new Machine(home);
  }

  @Test
  void theFirstListIsWrittenAtOnceAndOnlyItsOwnerCanReadIt() throws IOException {
    Service service = machine.start();
    service.saver.step();
    service.sync("a");

    assertThat(machine.files()).containsExactly("it.snapshot");
    assertThat(mode(machine.file())).isEqualTo("rw-------");
    assertThat(mode(machine.path)).isEqualTo("rwx------");
  }

  @Test
  void changesAreWrittenTogetherAfterHalfAHeartbeatOrAtAStop() {
    Service service = machine.start().sync("a");
    service.put("b");
    step(service, 14);
    assertThat(machine.start().names()).containsExactly("a");
    assertThat(machine.start().staleness()).hasSeconds(14);

    step(service, 1);
    assertThat(machine.start().names()).containsExactly("a", "b");

    service.put("c");
    service.saver.flush();
    assertThat(machine.start().names()).containsExactly("a", "b", "c");
  }

  @Test
  void aQuietCacheGetsItsConfirmationsAndBookmarksWithNoRewrite() {
    Service service = machine.start().sync("a");
    machine.pass(3600);
    service.store.advance(5000);
    service.store.sync().confirm(Duration.ofSeconds(2));
    step(service, 1);

    Service next = machine.start();
    assertThat(next.staleness()).hasSeconds(3);
    assertThat(next.store.view().version()).isEqualTo(5000);
    assertThat(service.writes()).isOne();
  }

  @Test
  void restartsInAnOutageAddUpAndRewriteNothing() {
    machine.start().sync("a");
    machine.pass(100);
    Service second = machine.start();
    step(second, 20);
    machine.pass(3);

    assertThat(machine.start().staleness()).hasSeconds(123);
    assertThat(second.writes()).isZero();
  }

  @Test
  void aWithdrawnConfirmationAgesTheFileAtOnce() {
    Service service = machine.start().sync("a");
    service.put("b");
    service.store.sync().backdate(Duration.ofSeconds(60));
    service.saver.step();

    Service next = machine.start();
    assertThat(next.staleness()).hasSeconds(60);
    assertThat(next.names()).containsExactly("a");
  }

  @Test
  void aConfirmationThatWasWithdrawnAndReplacedDoesNotVouchForTheOldFile() {
    Service service = machine.start().sync("a");
    service.store.sync().backdate(Duration.ofSeconds(60));
    service.put("missed");
    service.saver.step();

    assertThat(machine.start().staleness()).hasSeconds(60);
    assertThat(service.writes()).isOne();
  }

  @Test
  void aProcessNeverStampsTheObjectsOfAnother() {
    Service one = machine.start().sync("a");
    machine.start().sync("other");
    one.store.advance(5000);
    step(one, 15);

    Service next = machine.start();
    assertThat(next.names()).containsExactly("a");
    assertThat(next.store.view().version()).isEqualTo(5000);
  }

  @Test
  void aFileThatWasOpenedUpIsMadePrivateAgain() throws IOException {
    Service service = machine.start().sync("a");
    Files.setPosixFilePermissions(machine.file(), PosixFilePermissions.fromString("rw-r--r--"));
    step(service, 15);

    assertThat(mode(machine.file())).isEqualTo("rw-------");
  }

  @Test
  void aRefusalDeletesTheFileUntilTheStoreHasCaughtUp() {
    Service service = machine.start().sync("a");
    service.store.sync().contact(Contact.REFUSED);
    service.saver.step();
    assertThat(machine.files()).isEmpty();

    service.store.sync().contact(Contact.OUT_OF_REACH);
    step(service, 15);
    assertThat(machine.files()).isEmpty();

    service.store.sync().confirm(Duration.ZERO);
    step(service, 15);
    assertThat(machine.file()).exists();
  }

  @ParameterizedTest
  @ValueSource(strings = {"secrets", "Secret", "secrets.v1."})
  void secretsAreOnDiskOnlyWhileTheSettingsAskForIt(String name) {
    machine.start("resource=" + name, "persist=true").sync(Machine.type("", "secrets"), "a");
    assertThat(machine.file()).exists();

    Service byDefault = machine.start("resource=" + name);
    assertThat(byDefault.store.view()).isNull();
    assertThat(machine.files()).isEmpty();
    byDefault.sync(Machine.type("", "secrets"), "a");
    assertThat(machine.files()).isEmpty();
  }

  @Test
  void aFolderThatCannotBeWrittenIsCountedAndTriedAgain() throws IOException {
    Files.createFile(machine.path);
    Service service = machine.start().sync("a");
    step(service, 1);
    assertThat(service.resource.counters().snapshotErrors.sum()).isOne();
    assertThat(service.resource.stores().get(0).saveFailure()).contains("cannot update");

    Files.delete(machine.path);
    step(service, 14);
    assertThat(service.resource.stores().get(0).saveFailure()).isNull();
    assertThat(machine.start().names()).containsExactly("a");
  }

  @Test
  void aFailedWriteLeavesTheOldFileAndNothingElse() {
    machine.start().sync("a");
    Folder.Content failing =
        file -> {
          throw new IOException("No space left on device");
        };

    assertThatIOException().isThrownBy(() -> machine.folder.replace(machine.file(), failing));
    assertThat(machine.files()).containsExactly("it.snapshot");
    assertThat(machine.start().names()).containsExactly("a");
  }

  @Test
  void aSweepDeletesOnlyOurLeftoversAndWhatTheSettingsDropped() throws IOException {
    machine.start("namespaces=dropped").sync();
    machine.start("namespaces=kept").sync();
    Origin ours = machine.origin;
    machine.origin = new Origin("https://other.example", "", "", null);
    machine.start("namespaces=foreign").sync();
    machine.origin = ours;
    Files.copy(machine.path.resolve("it@kept.snapshot"), machine.path.resolve("backup"));
    Files.writeString(machine.path.resolve("database.snapshot"), "somebody else's");
    Files.createFile(machine.path.resolve("notes.tmp"));
    Files.createFile(machine.path.resolve("it.snapshot." + UUID.randomUUID() + ".tmp"));

    machine.start("namespaces=kept").sweep();
    assertThat(machine.files())
        .containsExactlyInAnyOrder(
            "it@kept.snapshot", "it@foreign.snapshot", "backup", "database.snapshot", "notes.tmp");

    machine.start("namespaces=kept", "persist=false").sweep();
    assertThat(machine.files()).doesNotContain("it@kept.snapshot");
  }

  @Test
  void aSweepLeavesAFileThatIsBeingWritten() throws IOException {
    machine.folder.replace(machine.file(), file -> machine.start().sweep());

    assertThat(machine.file()).exists();
  }

  private void step(Service service, long secondsLater) {
    machine.pass(secondsLater);
    service.saver.step();
  }

  private static String mode(Path file) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(file));
  }
}
