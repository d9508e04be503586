package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.meta.InterimVersion;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FieldColumnTest {
  private static final int OBJECTS = 200;
  private static final Filter ALL = filter("");

  private final Widgets widgets = new Widgets(new Retention(List.of(), List.of(), false), "spec.x");
  private int reads;

  /** Its value is the whole object, so any value that is out of date shows. */
  private final FieldColumn.Reader<String> reader =
      new FieldColumn.Reader<>() {
        @Override
        public String read(StoredObject object) {
          reads++;
          return text(object);
        }

        @Override
        public int heapBytes(String value) {
          return value.length();
        }
      };

  @BeforeEach
  void list() {
    widgets.list(IntStream.range(0, OBJECTS).mapToObj(i -> widget(i, "v" + i % 3)).toList());
  }

  @Test
  void eachVersionOfAnObjectIsReadOnce() {
    assertThat(readsOfAScan(view(), ALL)).isEqualTo(OBJECTS);
    assertThat(readsOfAScan(view(), ALL)).isZero();

    widgets.put(widget(7, "changed"));
    widgets.put(widget(8, "v2"));
    widgets.delete(key(9));

    assertThat(readsOfAScan(view(), ALL)).isEqualTo(2);
  }

  @Test
  void onlyTheSelectedObjectsAreRead() {
    assertThat(readsOfAScan(view(), filter("spec.value=v0"))).isEqualTo(67);
    assertThat(readsOfAScan(view(), ALL)).isEqualTo(OBJECTS - 67);
  }

  @Test
  void aLargeValueIsNotKept() {
    widgets.put(widget(7, "x".repeat(600)));
    readsOfAScan(view(), ALL);

    assertThat(readsOfAScan(view(), ALL)).isEqualTo(1);
  }

  @Test
  void anInterimVersionIsAnotherValue() {
    StoredObject object = view().snapshot().get("shop", "n7");
    readsOfAScan(view(), ALL);

    byte[] interim = ObjectMeta.stamped(object.json(), InterimVersion.of(object.version()));
    widgets.put(widgets.store().resource().transform().apply(Widgets.TYPE, interim));

    assertThat(readsOfAScan(view(), ALL)).isEqualTo(1);
  }

  @Test
  void oldAndNewViewsEachGetTheirOwnValuesThroughSplitsAndMerges() {
    Random random = new Random(1);
    List<View> views = new ArrayList<>();
    for (int step = 0; step < 1500; step++) {
      // It first grows, and then shrinks.
      if (random.nextInt(1500) < step) {
        widgets.delete(key(random.nextInt(2 * OBJECTS)));
      } else {
        widgets.put(widget(random.nextInt(2 * OBJECTS), "v" + random.nextInt(3)));
      }
      views.add(view());

      readsOfAScan(
          views.get(Math.max(0, step - random.nextInt(20))), filter("spec.value!=v" + step % 4));
    }
  }

  @Test
  void anAttemptIsGivenUpWhenItsWorkIsTooMuchAndWhatItReadIsKept() {
    Selection cold = new Selection(List.of(view()), filter("spec.value=v1"), null);
    assertThat(cold.hasKeptValues()).isFalse();
    assertThat(cold.allowance().attempt(200_000, () -> count(cold))).isNull();

    Selection warmer = new Selection(List.of(view()), filter("spec.value=v2"), null);
    assertThat(warmer.hasKeptValues()).isTrue();
    assertThat(count(cold)).isEqualTo(67);
    assertThat(warmer.allowance().attempt(200_000, () -> count(warmer))).isEqualTo(66);
  }

  private static int count(Selection selection) {
    AtomicInteger count = new AtomicInteger();
    selection.forEachBatch(batch -> count.addAndGet(batch.size()));
    return count.get();
  }

  /** Also checks that it finds every match, each with its own value. */
  @CanIgnoreReturnValue
  private int readsOfAScan(View view, Filter filter) {
    reads = 0;
    Selection selection = new Selection(List.of(view), filter, null);
    FieldColumn<String> column = selection.column(reader);
    List<String> values = new ArrayList<>();
    selection.forEachBatch(
        batch ->
            column.visit(
                batch,
                (value, slots) -> {
                  assertThat(value).isEqualTo(text(batch.object(Batch.first(slots))));
                  values.add(value);
                }));
    List<String> expected = new ArrayList<>();
    for (StoredObject object : view.snapshot().objects()) {
      if (filter.matches(object)) {
        expected.add(text(object));
      }
    }
    assertThat(values.stream().sorted().toList()).isEqualTo(expected.stream().sorted().toList());
    return reads;
  }

  private View view() {
    return widgets.store().view();
  }

  private StoredObject widget(int index, String value) {
    return widgets.transform(key(index), Map.of("spec", Map.of("value", value)));
  }

  private static ObjectKey key(int index) {
    return new ObjectKey("shop", "n" + index);
  }

  private static String text(StoredObject object) {
    return new String(object.json(), UTF_8);
  }

  private static Filter filter(String fields) {
    return new Filter(null, LabelSelector.EVERYTHING, FieldSelector.parse(fields));
  }
}
