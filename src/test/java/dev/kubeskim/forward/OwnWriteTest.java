package dev.kubeskim.forward;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.testbed.Json;
import io.vertx.core.buffer.Buffer;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When a cache counts as having a write. OwnWritesIT has the answers of a real apiserver. */
class OwnWriteTest {
  @TempDir Path folder;

  private Caches caches;

  @BeforeEach
  void holdOneObject() {
    caches = new Caches(folder, "skim.forward=all;w.label-selector=tier").synced();
    caches.arrives(caches.written("one", "{'metadata': {'labels': {'tier': 'a'}}}"));
  }

  @Test
  void aScaleHasNoLabelsButItsObjectIsWaitedFor() {
    JsonNode scale = caches.written("one", "{}").put("kind", "Scale");
    BooleanSupplier isSeen = seeing("PUT ~/one/scale", scale);

    assertThat(isSeen.getAsBoolean()).isFalse();
    caches.arrives(scale);
    assertThat(isSeen.getAsBoolean()).isTrue();
  }

  @Test
  void aWriteInAnotherVersionIsWaitedFor() {
    JsonNode created = caches.written("two", "{'metadata': {'labels': {'tier': 'a'}}}");
    BooleanSupplier isSeen = seeing("POST /apis/example.com/v2/namespaces/a/widgets", created);

    assertThat(isSeen.getAsBoolean()).isFalse();
    caches.arrives(created);
    assertThat(isSeen.getAsBoolean()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "eviction | {'metadata': {'deletionTimestamp': 'now'}}",
        "binding | {'spec': {'nodeName': 'n'}}"
      })
  void anEvictionOrABindingIsSeenByItsEffect(String subresource, String effect) {
    BooleanSupplier isSeen = seeing("POST ~/one/" + subresource, Json.json("{'kind': 'Status'}"));

    caches.arrives(caches.written("one", "{'status': {'conditions': []}}"));
    assertThat(isSeen.getAsBoolean()).isFalse();
    caches.arrives(caches.written("one", effect));
    assertThat(isSeen.getAsBoolean()).isTrue();
  }

  @Test
  void theScaleOfAnObjectOutsideTheCacheIsNotWaitedFor() {
    caches = new Caches(folder, "skim.forward=all;w.label-selector=!tier").synced();

    assertThat(
            seeing("PUT ~/two/scale", caches.written("two", "{}").put("kind", "Scale"))
                .getAsBoolean())
        .isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'metadata': {'deletionTimestamp': 'now', 'deletionGracePeriodSeconds': 30}}      | true
          {'metadata': {'deletionTimestamp': 'now', 'finalizers': ['a']}}                   | true
          {'metadata': {'deletionTimestamp': 'now'}, 'spec': {'finalizers': ['kubernetes']}} | true
          {'metadata': {'deletionTimestamp': 'now', 'deletionGracePeriodSeconds': 0}}       | false
          {}                                                                                | false
          """)
  void aDeleteThatOnlyMarksItsObjectIsSeenWithTheMark(String answer, boolean stays) {
    JsonNode object = caches.written("one", answer);
    BooleanSupplier isSeen = seeing("DELETE ~/one", object);

    assertThat(isSeen.getAsBoolean()).isFalse();
    caches.arrives(object);
    assertThat(isSeen.getAsBoolean()).isEqualTo(stays);
    caches.leaves("one");
    assertThat(isSeen.getAsBoolean()).isTrue();
  }

  @Test
  void anAnswerThatWasNeverStoredIsNotWaitedFor() {
    assertThat(
            seeing(
                    "POST ~/one/token",
                    Json.json("{'kind': 'TokenRequest', 'metadata': {'name': 'one'}}"))
                .getAsBoolean())
        .isTrue();
    assertThat(write("POST ~?dryRun=All")).isNull();
    assertThat(write("POST /api/v1/namespaces")).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"{\"dryRun\": [ \"All\"]} | true", "k8s*\003All | true", "{\"dryRun\":[]} | false"})
  void aDryRunMayBeAskedForInTheBodyOfADelete(String body, boolean isDryRun) {
    OwnWrite delete = write("DELETE ~/one");

    body.chars().forEach(c -> delete.sent(Buffer.buffer().appendByte((byte) c)));

    assertThat(delete.isDryRun()).isEqualTo(isDryRun);
  }

  private OwnWrite write(String request) {
    return OwnWrite.of(caches.catalog, Caches.request(request, null).target());
  }

  private BooleanSupplier seeing(String request, JsonNode answer) {
    var expectations = write(request).expectations(JsonValue.of(answer.toString().getBytes(UTF_8)));
    return () -> expectations.stream().allMatch(OwnWrite.Expectation::isMet);
  }
}
