package dev.kubeskim.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.meta.ListMeta;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replies are read in whatever chunks they come, zipped or not. */
class RepliesTest {
  private static final String LIST =
      "{'items':[{'a':1},{'b':2}],'metadata':{'resourceVersion':'7'}}";

  private final List<String> items = new ArrayList<>();
  private final BodyReader<ListMeta> list =
      Replies.list(item -> items.add(new String(item, UTF_8)));

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 1000})
  void aZippedListGivesItsItemsAndItsVersion(int size) throws IOException {
    assertThat(read(new Gunzip<>(list), zipped(LIST), size)).isEqualTo(ListMeta.at(7));
    assertThat(items).containsExactly("{\"a\":1}", "{\"b\":2}");
  }

  @Test
  void aWholeListWithoutItsChecksumIsRefused() throws IOException {
    byte[] zipped = zipped(LIST);

    assertThatIOException()
        .isThrownBy(() -> read(new Gunzip<>(list), Arrays.copyOf(zipped, zipped.length - 8), 7));
  }

  @Test
  void anErrorEventNamesTheServerThatSentIt() {
    BodyReader<Void> watch = Replies.events("the upstream", (type, version, object) -> {});
    byte[] event = "{\"type\":\"ERROR\",\"object\":{\"code\":403}}\n".getBytes(UTF_8);

    assertThatThrownBy(() -> watch.read(event)).hasMessage("watch: the upstream answered 403");
  }

  @Test
  void aWrongChecksumIsRefused() throws IOException {
    byte[] zipped = zipped(LIST);
    zipped[zipped.length - 8] ^= 1;

    assertThatIOException().isThrownBy(() -> read(new Gunzip<>(list), zipped, 7));
  }

  @Test
  void noItemIsGivenAfterOneThatWasRefusedHoweverMuchItsChunkHolds() throws IOException {
    IllegalStateException full = new IllegalStateException("full");
    BodyReader<ListMeta> refusing =
        Replies.list(
            item -> {
              items.add("item");
              throw full;
            });
    byte[] zipped = zipped("{'items':[" + "{},".repeat(100_000) + "{}]}");

    assertThatThrownBy(() -> read(new Gunzip<>(refusing), zipped, zipped.length)).isSameAs(full);
    assertThat(items).hasSize(1);
  }

  @Test
  void itemsUnderAnEscapedKeyAreNotLost() throws IOException {
    read(list, bytes(LIST.replace("items", "\\u0069tems")), 7);

    assertThat(items).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{'metadata':{'resourceVersion':'7'}}", "{'items':{}}", LIST + LIST})
  void whatIsNotOneListIsRefused(String reply) {
    assertThatIllegalArgumentException().isThrownBy(() -> read(list, bytes(reply), 7));
  }

  @CanIgnoreReturnValue
  private static <T> T read(BodyReader<T> reader, byte[] body, int size) throws IOException {
    try {
      for (int at = 0; at < body.length; at += size) {
        reader.read(Arrays.copyOfRange(body, at, Math.min(body.length, at + size)));
      }
      return reader.end();
    } finally {
      reader.close();
    }
  }

  private static byte[] bytes(String json) {
    return json.replace('\'', '"').getBytes(UTF_8);
  }

  private static byte[] zipped(String json) throws IOException {
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (GZIPOutputStream out = new GZIPOutputStream(zipped)) {
      out.write(bytes(json));
    }
    return zipped.toByteArray();
  }
}
