package dev.kubeskim.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.Reach;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.View;
import dev.kubeskim.cache.Widgets;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.meta.ObjectKey;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RetainedViewsTest {
  private static final Reach ALL = new Reach(null, null);
  private static final ObjectKey KEY = new ObjectKey("default", "only");

  private final ClientMemory memory =
      new ClientMemory(new MemoryBudget(MemoryBudget.BASE + 2 * 100_000, 0));
  private final RetainedViews retained =
      new RetainedViews(3, memory, () -> 0, () -> Instant.ofEpochSecond(1000));
  private final Widgets widgets =
      new Widgets(new Retention(List.of(), List.of(), false), "spec.id");

  @Test
  void aTokensIssuerIsLookedForWhileItMayHaveThePage() {
    assertThat(
            Stream.of(930, 931, 1000, 1069, 1070)
                .map(issuedAt -> new ContinueToken(1, 1, 0, issuedAt, 0, KEY))
                .map(retained::mayBeRetainedByIssuer))
        .containsExactly(false, true, true, true, false);
  }

  @Test
  void noNumberOfFinishedListsPushesOutOneThatIsUnderWay() {
    Page slow = begin(40_000, 0);

    for (int i = 0; i < 20; i++) {
      retained.finish(ALL, begin(i < 10 ? 10 : 40_000, 0));
      retained.dropExcess();
    }

    assertThat(isRetained(slow)).isTrue();
  }

  @Test
  void aListThatEndsDoesNotEndAnotherOfTheSameContent() {
    Page shared = begin(10, 0);
    retained.retain(ALL, shared, true);
    retained.finish(ALL, shared);
    Page finished = begin(10, 0);
    retained.finish(ALL, finished);

    begin(10, 0);
    begin(10, 0);

    assertThat(Stream.of(shared, finished).map(this::isRetained)).containsExactly(true, false);
  }

  @Test
  void ofUnfinishedListsTheOneThatWasReadLongestAgoGoesFirst() {
    List<Page> pages = List.of(begin(10, 0), begin(10, 0), begin(10, 0));
    retained.retain(ALL, pages.get(0), false);

    begin(10, 0);

    assertThat(pages.stream().map(this::isRetained)).containsExactly(true, false, true);
  }

  @Test
  void viewsThatWereRewoundCountAtOnce() {
    List<Page> pages = List.of(begin(10, 60_000), begin(10, 60_000));

    assertThat(pages.stream().map(this::isRetained)).containsExactly(false, true);
  }

  @Test
  void aChecksumFindsNothingOfAnotherReach() {
    Page page = begin(10, 0);

    assertThat(retained.find(new Reach("other", null), page.views(), page.token())).isNull();
  }

  /** Replaces the store's object, and issues a first token. */
  private Page begin(int objectBytes, long ownBytes) {
    widgets.list(List.of(widgets.transform(KEY, Map.of("spec", "x".repeat(objectBytes)))));
    List<View> views = List.of(widgets.store().view());
    long version = View.lowestVersion(views);
    Page page =
        new Page(
            new ContinueToken(version, version, ALL.checksum(views), 0, 0, KEY), views, ownBytes);
    retained.retain(ALL, page, true);
    return page;
  }

  private boolean isRetained(Page page) {
    return retained.find(ALL, page.views(), page.token()) != null;
  }
}
