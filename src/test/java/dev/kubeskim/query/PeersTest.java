package dev.kubeskim.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Cordon;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.Widgets;
import dev.kubeskim.meta.ObjectKey;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** When a replica that cannot get back to a token's objects sends its client to another. */
class PeersTest {
  private static final Peers FLEET = new Peers(true);

  private final AtomicLong clock = new AtomicLong(Duration.ofDays(1).toNanos());
  private final Store store =
      new CachedResource(Widgets.spec(new Retention(List.of(), List.of(), false)), clock::get)
          .stores()
          .get(0);

  @Test
  void onlyInAFleetAndForATokenFromBeforeItsList() {
    list(100, false);

    assertThat(sendsOn(FLEET, 99)).isTrue();
    assertThat(sendsOn(FLEET, 100)).isFalse();
    assertThat(sendsOn(new Peers(false), 99)).isFalse();
  }

  @Test
  void notOnceSuchATokenHasExpiredEverywhere() {
    list(100, false);

    clock.addAndGet(Duration.ofSeconds(69).toNanos());
    assertThat(sendsOn(FLEET, 99)).isTrue();
    clock.addAndGet(Duration.ofSeconds(1).toNanos());
    assertThat(sendsOn(FLEET, 99)).isFalse();
  }

  @Test
  void notOnceTheLeasesHaveShownNobodyElse() {
    list(100, false);

    store.fence().cordon(Cordon.NONE.with(Cordon.Company.NOBODY, 0));

    assertThat(sendsOn(FLEET, 99)).isFalse();
  }

  @Test
  void notAfterARestoreOfEtcd() {
    list(100, false);
    list(1000, true);

    assertThat(sendsOn(FLEET, 99)).isFalse();
  }

  private void list(long version, boolean restored) {
    new Relist(store).commit(Widgets.TYPE, version, restored);
  }

  private boolean sendsOn(Peers peers, long version) {
    ContinueToken token = new ContinueToken(version, version, 0, new ObjectKey("default", "a"));
    return peers.mayHaveEarlierPage(List.of(store.view()), token);
  }
}
