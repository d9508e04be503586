package dev.kubeskim.api;

import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static org.assertj.core.api.Assertions.assertThat;

import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@QuarkusTest
class SortingTest {
  @Inject Caches caches;

  @Test
  void quantitiesAreNumbersAndComeBeforeTimesAndText() {
    assertAscending(
        "-1Ki",
        "0",
        "1n",
        "5u",
        "100m",
        ".5",
        1,
        "1500m",
        "2",
        "999",
        "1k",
        "1Ki",
        "2e3",
        3000,
        "1M",
        "9Gi",
        "10G",
        "10Gi",
        "1Ti",
        "1P",
        "1E",
        "1Ei",
        "1e30",
        "2020-01-01T00:00:00Z",
        "1.2.3",
        "1K",
        "1gi",
        "Gi");
  }

  @Test
  void longTextsDifferAnywhere() {
    String common = "x".repeat(64);
    assertAscending(common, common + "a", common + "aa", common + "b", "y");
  }

  @Test
  void eachKeyBreaksTheTiesOfThoseBeforeIt() {
    record Row(String name, int a, int b, int c) {}
    Random random = new Random(1);
    Feed widgets = caches.only("widgets");
    List<Row> rows = new ArrayList<>();
    for (int i = 100; i < 200; i++) {
      Row row = new Row("o" + i, random.nextInt(4), random.nextInt(20), random.nextInt(2));
      widgets.put(row.name, Map.of("spec", Map.of("a", row.a, "b", row.b, "c", row.c)));
      rows.add(row);
    }
    rows.sort(Comparator.comparing(Row::a).thenComparing(row -> -row.b).thenComparing(Row::c));

    assertThat(names(get(widgets.path(), "sortBy=spec.a,spec.missing,-spec.b,spec.c")))
        .isEqualTo(rows.stream().map(Row::name).toList());
  }

  /** The names run the other way, so that a tie would show. */
  private void assertAscending(Object... values) {
    Feed widgets = caches.only("widgets");
    List<String> names = IntStream.range(0, values.length).mapToObj(i -> "o" + (999 - i)).toList();
    for (int i = 0; i < values.length; i++) {
      widgets.put(names.get(i), Map.of("spec", Map.of("value", values[i])));
    }

    assertThat(names(get(widgets.path(), "sortBy=spec.value"))).isEqualTo(names);
  }
}
