package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class TableRowTest {
  @Test
  void hasItsCellsInOrderWithTheAgesFilledIn() {
    Instant now = Instant.now();
    List<Object> cells =
        Arrays.asList(
            new Age(now.minus(Duration.ofHours(20 * 24 + 1))), "a\"b", null, 7L, new Age(null));

    TableRow row = new TableRow(cells, "{}".getBytes(UTF_8));

    String expected = "{'cells':['20d','a\\'b',null,7,'<invalid>'],'object':{}}".replace('\'', '"');
    assertThat(new String(row.bytes(), UTF_8)).isEqualTo(expected);
    assertThat(row.addTo(new ArrayList<>())).isEqualTo(expected.length());
  }

  @Test
  void itsAgeIsThatOfWhenItIsSent() {
    TableRow row = new TableRow(List.of(new Age(Instant.EPOCH)), "{}".getBytes(UTF_8));

    for (int seconds : List.of(5, 6)) {
      List<byte[]> pieces = new ArrayList<>();
      int length = row.addTo(pieces, Instant.ofEpochSecond(seconds));

      assertThat(Json.concat(pieces.toArray(byte[][]::new)))
          .hasSize(length)
          .asString(UTF_8)
          .contains("\"" + seconds + "s\"");
    }
  }
}
