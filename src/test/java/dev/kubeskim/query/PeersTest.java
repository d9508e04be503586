package dev.kubeskim.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Cordon;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.Widgets;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** When a replica that cannot get back to a token's objects sends its client to another. */
class PeersTest {
  private static final long START = 1000;
  private static final Peers FLEET = new Peers(true, START);

  private final Store store =
      new CachedResource(Widgets.spec(new Retention(List.of(), List.of(), false)), () -> 0)
          .stores()
          .get(0);

  @BeforeEach
  void list() {
    new Relist(store).commit(Widgets.TYPE, 100, false, null);
  }

  @Test
  void onlyInAFleet() {
    assertThat(sendsOn(FLEET)).isTrue();
    assertThat(sendsOn(new Peers(false, START))).isFalse();
  }

  @Test
  void notOnceTheLeasesHaveShownNobodyElse() {
    store.fence().cordon(Cordon.NONE.with(Cordon.Company.NOBODY, 0));

    assertThat(sendsOn(FLEET)).isFalse();
  }

  @Test
  void aTokenOfAnotherShapeShowsANewReplicaBeforeTheLeasesDo() {
    store.fence().cordon(Cordon.NONE.with(Cordon.Company.NOBODY, 0));
    ResourceScope scope =
        new ResourceScope(store.resource(), store.resource().attendance(), null, null);

    assertThat(FLEET.mayHaveOtherShape(scope, 99, START + 1)).isTrue();
    assertThat(FLEET.mayHaveOtherShape(scope, 99, START - 1)).isFalse();
    assertThat(new Peers(false, START).mayHaveOtherShape(scope, 99, START + 1)).isFalse();
  }

  @Test
  void notAfterARestoreOfEtcd() {
    new Relist(store).commit(Widgets.TYPE, 1000, true, null);

    assertThat(sendsOn(FLEET)).isFalse();
  }

  private boolean sendsOn(Peers peers) {
    return peers.mayHaveHad(List.of(store.view()), 99);
  }
}
