package dev.kubeskim.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.ObjectKey;
import dev.kubeskim.cache.OverBudgetException;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.Widgets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OldViewsTest {
  private final OldViews oldViews = new OldViews(100_000);
  private final List<String> cutOff = new ArrayList<>();

  @Test
  void aBusyStoreLosesItsOldestReaderAndAQuietOneNone() throws OverBudgetException {
    Widgets quiet = widgets(10_000);
    Widgets busy = widgets(60_000);
    read(quiet, "quiet");
    replace(quiet, 10_000);
    read(busy, "older");
    replace(busy, 60_000);
    read(busy, "newer");
    assertThat(cutOff).isEmpty();
    replace(busy, 60_000);

    oldViews.cutOffExcess();

    assertThat(cutOff).containsExactly("older");
  }

  @Test
  void anExcessGreaterThanOneStoresIsTakenFromSeveral() throws OverBudgetException {
    List<Widgets> stores = List.of(widgets(70_000), widgets(90_000), widgets(80_000));
    for (int i = 0; i < stores.size(); i++) {
      read(stores.get(i), "reader " + i);
    }
    for (Widgets widgets : stores) {
      replace(widgets, 0);
    }

    oldViews.cutOffExcess();

    assertThat(cutOff).containsExactly("reader 1", "reader 2");
  }

  private void read(Widgets widgets, String reader) {
    oldViews.add(List.of(widgets.store().view()), () -> cutOff.add(reader));
  }

  private static Widgets widgets(int bytes) throws OverBudgetException {
    Widgets widgets = new Widgets(new Retention(List.of(), List.of(), false), "spec");
    replace(widgets, bytes);
    return widgets;
  }

  private static void replace(Widgets widgets, int bytes) throws OverBudgetException {
    Object body = Map.of("spec", "x".repeat(bytes));
    widgets.list(List.of(widgets.transform(new ObjectKey("default", "only"), body)));
  }
}
