package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonSplitterTest {
  @Test
  void findsObjectsWhateverTheirStringsHoldAndWhereverTheChunksEnd() throws IOException {
    assertSplits(
        " {'a': '}\\'{\\\\', 'items': [1]}\n{}{'é😀': [[], {}]}\r\n",
        false,
        "{'a':'}\\'{\\\\','items':[1]}",
        "{}",
        "{'é😀':[[],{}]}");
  }

  @Test
  void givesAListsItemsOneByOneAndThenTheRest() throws IOException {
    assertSplits(
        "{'x': [1, 2], 'items' : [ {'items': [3, 4]} , 'a,]', [5, 6] ], 'y': {'items': [7]}}",
        true,
        "item {'items':[3,4]}",
        "item 'a,]'",
        "item [5,6]",
        "{'x':[1,2],'items':[],'y':{'items':[7]}}");
    assertSplits("{'items':[ ]}", true, "{'items':[]}");
    assertSplits("{'a\\'items':[1]}", true, "{'a\\'items':[1]}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<html>",
        "[]",
        "{}x",
        "{'a'}",
        "{'items':[{}",
        "{'items':[{}]",
        "{'items':[{},]}",
        "{'items':[,{}]}",
        "{'items':[{} {}]}",
        "{'items':[{}}}",
        "{'items':[{]]}"
      })
  void refusesWhatIsNotJsonObjects(String text) {
    for (int size : new int[] {1, 100}) {
      assertThatThrownBy(() -> split(text, true, size)).isInstanceOf(JsonProcessingException.class);
    }
  }

  @Test
  void refusesAnEndlessValueButNotALongList() throws IOException {
    String item = "'" + "x".repeat(1 << 20) + "'";

    assertThat(split("{'items':[" + (item + ",").repeat(16) + "1]}", true, 8192)).hasSize(18);
    assertThatThrownBy(() -> split("{'other':[" + (item + ",").repeat(16), true, 8192))
        .hasMessageContaining("a value is over");
  }

  private static void assertSplits(String text, boolean isList, String... values)
      throws IOException {
    for (int size = 1; size <= text.length(); size++) {
      assertThat(split(text, isList, size)).as("in chunks of %d", size).containsExactly(values);
    }
  }

  private static List<String> split(String text, boolean isList, int size) throws IOException {
    List<String> values = new ArrayList<>();
    JsonSplitter splitter =
        new JsonSplitter(
            object -> values.add(text(object)),
            isList ? item -> values.add("item " + text(item)) : null);
    byte[] bytes = text.replace('\'', '"').getBytes(UTF_8);
    for (int at = 0; at < bytes.length; at += size) {
      splitter.read(Arrays.copyOfRange(bytes, at, Math.min(bytes.length, at + size)));
    }
    splitter.end();
    return values;
  }

  private static String text(byte[] json) {
    return new String(json, UTF_8).replace('"', '\'');
  }
}
