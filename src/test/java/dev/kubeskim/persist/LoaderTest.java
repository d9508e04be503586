package dev.kubeskim.persist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.cache.Census;
import dev.kubeskim.cache.Contact;
import dev.kubeskim.cache.Coverage;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.persist.Machine.Service;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a start makes of the file that an earlier process left. */
class LoaderTest {
  private Machine machine;
  private Service earlier;

  @BeforeEach
  void leaveAFile(@TempDir Path home) throws IOException {
    machine = new Machine(home);
    earlier = machine.start().sync("a", "b");
  }

  @Test
  void objectsFromAnUpstreamKeepItsShape() {
    Retention retention = new Retention(List.of(FieldPath.of("spec")), List.of(), true);
    machine.upstream = new UpstreamShape("keep", "labelSelector=a", -7, List.of(retention), false);
    earlier.sync("a").saver.flush();

    Service next = machine.start();

    assertThat(next.store.view().upstream()).isEqualTo(machine.upstream);
    assertThat(next.resource.shape().digest()).isEqualTo(earlier.resource.shape().digest());
  }

  @Test
  void servesTheSameStateAsStaleAndCountsNoList() {
    earlier.catalog.serverVersion(Json.parse("{\"major\":\"1\"}".getBytes(StandardCharsets.UTF_8)));
    earlier.store.delete(new ObjectKey("shop", "a"), 200);
    earlier.saver.flush();

    Service next = machine.start();

    assertThat(next.objects()).usingRecursiveComparison().isEqualTo(earlier.objects());
    assertThat(next.store.view().version()).isEqualTo(200);
    assertThat(next.store.view().lastRemoval()).isEqualTo(earlier.store.view().lastRemoval());
    assertThat(next.catalog.find("example.com", "v1", "widgets")).isSameAs(next.resource);
    assertThat(next.catalog.serverVersion()).hasToString("{\"major\":\"1\"}");
    assertThat(next.store.status().toString()).startsWith("stale: ").contains("on disk");
    assertThat(next.resource.counters().relists.sum()).isZero();
  }

  @Test
  void keepsWhatHelpsToDetectARestore() {
    new Relist(earlier.store).commit(Machine.WIDGETS, 50, true, null);
    earlier.store.census(new Census(50, 7));
    earlier.saver.flush();

    Service next = machine.start();

    assertThat(next.store.census()).isEqualTo(new Census(50, 7));
    assertThat(next.store.view().log().lostUpTo()).isEqualTo(102);
  }

  @Test
  void keepsTheChoiceOfNamespacesAndTheVersionAtWhichThatChangedTheContent() {
    Service selecting = machine.start("namespace-selector=tenant").sync("a");
    Coverage elsewhere = Coverage.of(Set.of("east", "west"), Map.of("west", Coverage.UNLISTED));
    assertThat(selecting.store.cover(elsewhere, List.of())).isTrue();
    selecting.saver.flush();

    View loaded = machine.start("namespace-selector=tenant").store.view();

    assertThat(loaded.coverage()).isEqualTo(selecting.store.view().coverage());
    assertThat(loaded.isResumable()).as("a client at that version may still hold a").isFalse();
    assertThat(machine.start("namespace-selector=other").store.view()).isNull();
    assertThat(machine.start().store.view()).isNull();
  }

  @Test
  void theFilesOfManyResourcesShareTheNamesOfTheirNamespaces() {
    Service selecting = machine.start("namespace-selector=tenant").sync("a");
    assertThat(selecting.store.cover(Coverage.of(Set.of("east"), Map.of()), List.of())).isTrue();
    selecting.saver.flush();

    Coverage one = machine.start("namespace-selector=tenant").store.view().coverage();
    Coverage other = machine.start("namespace-selector=tenant").store.view().coverage();

    assertThat(one.selected()).singleElement().isSameAs(other.selected().iterator().next());
  }

  @Test
  void aFileMadeUnderASettingThatThisReleaseLacksIsIgnored() {
    String ours = machine.origin.describe(earlier.store).toString();
    byte[] later = ("{\"redact\":true," + ours.substring(1)).getBytes(StandardCharsets.UTF_8);

    assertThatThrownBy(() -> machine.origin.check(Json.parse(later), earlier.store))
        .hasMessageContaining("this release lacks");
  }

  @Test
  void isReadyInAnOutageOnlyIfCallersCanBeAdmitted() {
    Service next = machine.start();
    assertThat(next.resource.isReady(true)).isFalse();

    next.store.sync().contact(Contact.OUT_OF_REACH);
    assertThat(next.resource.isReady(true)).isTrue();
    assertThat(next.resource.isReady(false)).isFalse();

    next.store.sync().confirm(Duration.ZERO);
    next.store.sync().contact(Contact.OUT_OF_REACH);
    assertThat(next.resource.isReady(false)).isTrue();
  }

  @Test
  void isNotReadyOnceARefusalHasTakenTheContent() {
    Service next = machine.start();
    next.store.sync().contact(Contact.OUT_OF_REACH);
    next.store.sync().contact(Contact.REFUSED);
    next.store.drop(SyncState.FAILED, "forbidden");

    assertThat(next.resource.isReady(true)).isFalse();
  }

  @Test
  void isNotReadyWhileOneNamespaceHasNoContent() {
    machine.start("namespaces=shop").sync("a");

    Service next = machine.start("namespaces=shop,zoo");
    next.resource.stores().forEach(store -> store.sync().contact(Contact.OUT_OF_REACH));

    assertThat(next.names()).containsExactly("a");
    assertThat(next.resource.isReady(true)).isFalse();
  }

  @Test
  void theAgeIsTheLongerOfWhatTheTwoClocksSay() {
    machine.pass(100);
    machine.wall = machine.wall.minusSeconds(3600);
    assertThat(machine.start().staleness()).as("wall clock set back").hasSeconds(100);

    machine.wall = machine.wall.plusSeconds(3600 + 50);
    assertThat(machine.start().staleness()).as("suspended for 50 s").hasSeconds(150);
  }

  @Test
  void afterARebootTheWallClockDecidesAndAFileFromTheFutureIsIgnored() {
    machine.reboot();
    machine.wall = machine.wall.plusSeconds(40);
    assertThat(machine.start().staleness()).hasSeconds(40);

    machine.wall = machine.wall.minusSeconds(41);
    assertIgnored(machine.start());
  }

  @Test
  void anyCutAnyChangedByteAndAnyAdditionIsNoticed() throws IOException {
    byte[] whole = Files.readAllBytes(machine.file());
    for (int i = 0; i < whole.length; i++) {
      byte[] changed = whole.clone();
      changed[i] ^= 1;
      assertIgnored(changed);
      assertIgnored(Arrays.copyOf(whole, i));
    }
    assertIgnored(Arrays.copyOf(whole, whole.length + 1));
    Files.write(machine.file(), whole);
    assertThat(machine.start().names()).containsExactly("a", "b");
  }

  @Test
  void aLaterFormatIsIgnoredAlthoughItsChecksumsHold() throws IOException {
    byte[] file = ByteBuffer.wrap(Files.readAllBytes(machine.file())).putInt(8, 2).array();

    assertIgnored(withChecksum(file, 0, Stamp.BYTES - 4));
  }

  @ParameterizedTest
  @ValueSource(ints = {Integer.MAX_VALUE, 1 << 20, 3, 0, -1})
  void aWrongLengthIsNotBelievedAlthoughTheChecksumHolds(int length) throws IOException {
    byte[] whole = Files.readAllBytes(machine.file());
    int firstObject = Stamp.BYTES + 4 + ByteBuffer.wrap(whole).getInt(Stamp.BYTES);
    for (int offset : List.of(Stamp.BYTES, firstObject + 4)) {
      byte[] file = ByteBuffer.wrap(whole.clone()).putInt(offset, length).array();

      assertIgnored(withChecksum(file, Stamp.BYTES, whole.length - 4));
    }
  }

  @Test
  void anotherClustersFileIsIgnored() {
    Origin ours = machine.origin;
    for (Origin other :
        List.of(
            new Origin("https://other.example:6443", "", ours.authority(), null),
            new Origin(ours.server(), "other.example", ours.authority(), null),
            new Origin(ours.server(), "", ours.authority(), "https://skim.example"),
            new Origin(ours.server(), "", "other", null))) {
      machine.origin = other;
      assertIgnored(machine.start());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "resource=gadgets.example.com",
        "keep=spec.size",
        "drop=spec.secret",
        "strip-bookkeeping=false",
        "label-selector=env=prod",
        "field-selector=metadata.name=a",
        "max-bytes=200"
      })
  void aFileThatDoesNotFitTheSettingsIsIgnored(String setting) {
    assertIgnored(machine.start(setting));
  }

  @Test
  void anotherScopesFileIsIgnoredUnderAnyName() throws IOException {
    Files.move(machine.file(), machine.path.resolve("it@shop.snapshot"));

    assertIgnored(machine.start("namespaces=shop"));
  }

  @Test
  void indexesAreBuiltFromThePresentSettings() {
    Service next = machine.start("indexes=spec.size,spec.typo");

    assertThat(next.objects()).map(object -> object.indexedValues()).containsExactly(2, 2);
    assertThat(next.resource.unmatchedPaths())
        .map(unmatched -> unmatched.path().toString())
        .containsExactly("spec.typo");
  }

  @Test
  void aDroppedPathIsNotTakenForATypo() {
    machine.start("drop=spec.secret,spec.typo").sync("a");

    assertThat(machine.start("drop=spec.typo,spec.secret").resource.unmatchedPaths())
        .map(unmatched -> unmatched.path().toString())
        .containsExactly("spec.typo");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rw--w----", "rw-----w-"})
  void aFileThatOthersCanWriteIsIgnored(String mode) throws IOException {
    Files.setPosixFilePermissions(machine.file(), PosixFilePermissions.fromString(mode));

    assertIgnored(machine.start());
  }

  @Test
  void aLinkIsIgnored() throws IOException {
    Path target = Files.move(machine.file(), machine.path.resolve("elsewhere"));
    Files.createSymbolicLink(machine.file(), target);

    assertIgnored(machine.start());
  }

  @Test
  void anotherUsersFileIsIgnoredAndNotDeleted() {
    machine.folder = new Folder(machine.path, () -> "another user");

    assertIgnored(machine.start());
    machine.start("persist=false").sweep();
    assertThat(machine.file()).exists();
  }

  private static byte[] withChecksum(byte[] file, int from, int to) {
    CRC32C checksum = new CRC32C();
    checksum.update(file, from, to - from);
    return ByteBuffer.wrap(file).putInt(to, (int) checksum.getValue()).array();
  }

  private void assertIgnored(byte[] content) throws IOException {
    Files.write(machine.file(), content);
    assertIgnored(machine.start());
  }

  private static void assertIgnored(Service service) {
    assertThat(service.store.status().state()).isEqualTo(SyncState.SYNCING);
    assertThat(service.resource.type()).isNull();
  }
}
