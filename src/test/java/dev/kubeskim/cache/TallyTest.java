package dev.kubeskim.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.kubeskim.meta.ObjectKey;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TallyTest {
  private final Widgets widgets =
      new Widgets(new Retention(List.of(), List.of(), false), "spec.id");

  @Test
  void itMeasuresWhatAStoreWouldHold() {
    List<StoredObject> objects = IntStream.range(0, 100).mapToObj(this::object).toList();
    Tally tally = new Tally(widgets.store().resource().spec());

    objects.forEach(tally::add);

    widgets.list(objects);
    Snapshot held = widgets.store().view().snapshot();
    assertThat(tally.objects()).isEqualTo(100);
    assertThat(tally.heldBytes()).isEqualTo(held.bytes());
    assertThat(tally.heapBytes()).isEqualTo(held.heapBytes());
    assertThat(tally.fieldWeights()).isEqualTo(FieldWeights.of(List.of(held)));
  }

  @ParameterizedTest
  @CsvSource({"4096, 0", "5000, 5", "300000, 5"})
  void whatIsSharedCountsOnce(int distinct, int percent) {
    DistinctSum sum = new DistinctSum();

    IntStream.range(0, 2 * distinct).forEach(i -> sum.add("label " + i % distinct, 100));

    assertThat(sum.sum()).isCloseTo(100L * distinct, withinPercentage(percent));
  }

  private StoredObject object(int i) {
    Map<String, String> labels = Map.of("env", "env-" + i % 3, "id", "id-" + i);
    return widgets.transform(
        new ObjectKey("ns-" + i % 7, "object-" + i),
        Map.of("metadata", Map.of("labels", labels), "spec", Map.of("id", i % 50)));
  }
}
