package dev.kubeskim.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** All logs together have 3 MiB, which is about 2,200 replaced objects of a kilobyte. */
class ChangeLogsTest extends PoolFixture {
  @Test
  void aBusyStoreAmongIdleOnesResumesFromFarBack() {
    List<Store> stores = resource("spread", null, 300).stores();
    stores.forEach(store -> list(store, 0));
    assertThat(pool.logs().used()).isZero();
    stores.forEach(store -> write(store, 20));
    Store busy = stores.get(7);
    write(busy, 5000);
    long from = version;

    write(busy, 1000);

    assertThat(busy.view().positionAfter(from)).isEqualTo(5020);
    assertThat(pool.logs().used()).isBetween(2L * MIB, 3L * MIB);
  }

  @Test
  void aQuietStoresEntriesOutlastManyRoundsOfABusyOnes() {
    Store quiet = store("quiet");
    Store busy = store("busy");
    list(quiet, 0);
    list(busy, 0);
    write(quiet, 10);
    long from = version;

    write(busy, 20_000);

    assertThat(quiet.view().positionAfter(0)).isZero();
    assertThat(busy.view().positionAfter(from)).isEqualTo(ChangeLog.GONE);
  }

  @Test
  void aLogThatIsReplacedIsEmptiedThoughAnOldViewKeepsIt() {
    Store store = store("restored");
    list(store, 0);
    write(store, 10);
    View old = store.view();

    new Relist(store).commit(Widgets.TYPE, 1, true, null);

    assertThat(pool.logs().used()).isZero();
    assertThat(old.positionAfter(0)).isEqualTo(ChangeLog.GONE);
  }

  @Test
  void aLogPaysForAnObjectThatARelistReplacedWithNoEntry() {
    Store store = store("chained");
    list(store, 0);
    String json = "{\"metadata\":{\"name\":\"a\",\"resourceVersion\":\"%s\"},\"spec\":\"%s\"}";
    store.put(parse(store, json.formatted("05", "x".repeat(MIB))), 5);
    assertThat(pool.logs().used()).isLessThan(1000);
    Relist relist = new Relist(store);
    relist.add(parse(store, json.formatted("5", "x".repeat(MIB))));

    relist.commit(Widgets.TYPE, 6, false, null);

    assertThat(pool.logs().used()).isGreaterThan(MIB);
  }

  private void write(Store store, int times) {
    IntStream.range(0, times).forEach(i -> put(store, "only", 900));
  }
}
