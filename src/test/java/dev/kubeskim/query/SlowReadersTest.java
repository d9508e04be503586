package dev.kubeskim.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.Widgets;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.meta.ObjectKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SlowReadersTest {
  private final ClientMemory memory =
      new ClientMemory(new MemoryBudget(MemoryBudget.BASE + 2 * 160_000, 0));
  private final SlowReaders slowReaders = new SlowReaders(new MemoryBudget(4 * 100_000, 0), memory);
  private final List<String> cutOff = new ArrayList<>();

  @Test
  void aBusyStoreLosesItsOldestReaderAndAQuietOneNone() {
    Widgets quiet = widgets(10_000);
    Widgets busy = widgets(60_000);
    read(quiet, "quiet");
    replace(quiet, 10_000);
    read(busy, "older");
    replace(busy, 60_000);
    read(busy, "newer");
    assertThat(cutOff).isEmpty();
    replace(busy, 60_000);

    slowReaders.cutOffExcess();

    assertThat(cutOff).containsExactly("older");
  }

  @Test
  void anExcessGreaterThanOneStoresIsTakenFromSeveral() {
    List<Widgets> stores = List.of(widgets(70_000), widgets(90_000), widgets(80_000));
    for (int i = 0; i < stores.size(); i++) {
      read(stores.get(i), "reader " + i);
    }
    for (Widgets widgets : stores) {
      replace(widgets, 0);
    }

    slowReaders.cutOffExcess();

    assertThat(cutOff).containsExactly("reader 1", "reader 2");
  }

  @Test
  void readersMakeWayWhenOtherClientsNeedTheMemory() {
    Widgets widgets = widgets(60_000);
    read(widgets, "reader");
    replace(widgets, 60_000);
    slowReaders.cutOffExcess();
    assertThat(cutOff).isEmpty();

    memory.add(120_000);
    assertThat(memory.isOverLent()).isTrue();
    slowReaders.cutOffExcess();

    assertThat(cutOff).containsExactly("reader");
    assertThat(memory.isOverLent()).isFalse();
  }

  private void read(Widgets widgets, String reader) {
    slowReaders.add(List.of(widgets.store().view()), () -> cutOff.add(reader));
  }

  private static Widgets widgets(int bytes) {
    Widgets widgets = new Widgets(new Retention(List.of(), List.of(), false), "spec.id");
    replace(widgets, bytes);
    return widgets;
  }

  private static void replace(Widgets widgets, int bytes) {
    Object body = Map.of("spec", "x".repeat(bytes));
    widgets.list(List.of(widgets.transform(new ObjectKey("default", "only"), body)));
  }
}
