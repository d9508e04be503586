package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceType;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When a relist goes on in the same change log. An object is written as {@code name@version}. */
class DifferenceTest {
  private Store store = store(64 << 20);

  @ParameterizedTest
  @CsvSource({
    "20, false, a@11 b@20, true",
    "10, false, a@5, true",
    "20, true, a@5 b@6, false",
    "9, false, a@5 b@6, false",
    "20, false, a@10 b@6, false",
    "20, false, a@5 b@6 c@7, false",
    "20, false, a@21 b@6, false",
    "20, false, a@soon b@6, false"
  })
  void onlyAListThatWritesCanExplainKeepsTheLog(
      long version, boolean restored, String objects, boolean kept) {
    ChangeLog log = list(10, false, "a@5", "b@6").log();

    assertThat(list(version, restored, objects.split(" ", -1)).log().equals(log)).isEqualTo(kept);
  }

  @Test
  void anotherServedVersionStartsANewLog() {
    ChangeLog log = list(10, false).log();
    var v2 =
        new ResourceType(
            "example.com", "v2", "widgets", "", "", "", true, List.of(), List.of(), List.of());

    new Relist(store).commit(v2, 20, false, null);

    assertThat(store.view().log()).isNotSameAs(log);
  }

  @Test
  void anInterimVersionOfAnotherKubeSkimIsNoChangeFromTheRealOne() {
    View before = list(10, false, "a@05");

    View after = list(10, false, "a@5");

    assertThat(after.log()).isSameAs(before.log());
    assertThat(after.position()).isEqualTo(before.position());
  }

  /** The log has 16,384 entries, and one ends the difference. */
  @ParameterizedTest
  @CsvSource({"16383, true", "16384, false"})
  void aDifferenceIsLoggedWholeOrNotAtAllByCount(int added, boolean kept) {
    list(10, false);

    View view = list(20, false, many(added, 15));

    assertThat(view.positionAfter(10)).isEqualTo(kept ? 0 : ChangeLog.GONE);
  }

  /** The log has a quarter of {@code max-bytes}. */
  @ParameterizedTest
  @CsvSource({"10, true", "11, false"})
  void aDifferenceIsLoggedWholeOrNotAtAllByBytes(int removed, boolean kept) {
    long removal = ChangeLog.weight(object(many(1, 5)[0]), null);
    store = store(4 * (10 * removal + ChangeLog.weight(null, null)));
    ChangeLog log = list(10, false, many(removed, 5)).log();

    View view = list(20, false);

    assertThat(view.log().equals(log)).isEqualTo(kept);
    assertThat(view.positionAfter(10)).isEqualTo(kept ? 0 : ChangeLog.GONE);
  }

  @Test
  void theLastRemovalIsAnObjectThatTheListLacks() {
    list(10, false, "a@5", "b@6");
    Removal removal = new Removal(new ObjectKey("", "a"), 10);

    assertThat(list(20, false, "b@15").lastRemoval()).isEqualTo(removal);
    assertThat(list(30, false, "b@25").lastRemoval()).isEqualTo(removal);
    assertThat(list(40, true, "b@25").lastRemoval()).isNull();
  }

  @Test
  void aLostVersionCountsOnlyWhereTheNewHistoryHasBeen() {
    list(20, false);
    store.drop(SyncState.ABSENT, "its CRD is not restored yet");
    list(10, false);
    store.put(object("a@12"), 12);
    store.advance(14);
    store.put(object("a@16"), 16);
    store.advance(18);

    assertThat(LongStream.rangeClosed(10, 22).filter(store.view()::isOfLostHistory))
        .containsExactly(11L, 13L, 15L, 17L, 19L, 20L);
  }

  private View list(long version, boolean restored, String... objects) {
    Relist relist = new Relist(store);
    for (String object : objects) {
      relist.add(object(object));
    }
    relist.commit(Widgets.TYPE, version, restored, null);
    return store.view();
  }

  private static String[] many(int count, long version) {
    return IntStream.range(0, count)
        .mapToObj(i -> (100_000 + i) + "@" + version)
        .toArray(String[]::new);
  }

  private StoredObject object(String text) {
    String json =
        "{\"metadata\":{\"name\":\"" + text.replace("@", "\",\"resourceVersion\":\"") + "\"}}";
    return store.resource().transform().apply(Widgets.TYPE, json.getBytes(UTF_8));
  }

  private static Store store(long maxBytes) {
    ResourceSpec spec = Widgets.spec("", false, maxBytes);
    return new CachedResource(spec, Ticker.systemTicker()).stores().get(0);
  }
}
