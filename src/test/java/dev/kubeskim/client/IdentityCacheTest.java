package dev.kubeskim.client;

import static dev.kubeskim.client.IdentityCache.FIRST_PAUSE;
import static dev.kubeskim.client.IdentityCache.REREAD_AFTER;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class IdentityCacheTest {
  private Instant now = Instant.EPOCH;
  private Duration lifetime = Duration.ofMinutes(15);
  private boolean broken;
  private int fetches;
  private final IdentityCache cache = new IdentityCache(this::fetch, Runnable::run, () -> now);

  @Test
  void anIdentityIsKeptUntilItExpires() {
    Identity first = get();

    pass(lifetime.minusMillis(1));
    assertThat(get()).isEqualTo(first);
    pass(Duration.ofMillis(1));
    assertThat(get()).isNotEqualTo(first);
  }

  @Test
  void thoseWhoAskDuringAFetchShareIt() {
    List<Runnable> started = new ArrayList<>();
    IdentityCache slow = new IdentityCache(this::fetch, started::add, () -> now);

    slow.get();
    pass(Duration.ofHours(1));
    slow.get();

    assertThat(started).hasSize(1);
  }

  @Test
  void aRejectionRenewsAtOnceButOnlyTheIdentityThatWasRejected() {
    Identity first = get();
    cache.accepted(first);

    cache.rejected(first);
    Identity second = get();
    cache.accepted(second);
    cache.rejected(first);

    assertThat(get()).isEqualTo(second).isNotEqualTo(first);
  }

  @Test
  void aPluginThatFailsOrDoesNoGoodIsRunEverLessOften() {
    for (int tenth = 0; tenth < 600; tenth++) {
      broken = tenth > 300;
      cache.get().thenAccept(cache::rejected);
      pass(Duration.ofMillis(100));
    }

    assertThat(fetches).as("at 0, 1, 3, 7, 15, 31 and 47 s").isEqualTo(7);
  }

  @Test
  void anExpiredIdentityDoesNotStandInForAFailedPlugin() {
    get();
    broken = true;
    pass(lifetime);

    assertThat(cache.get()).isCompletedExceptionally();
  }

  @Test
  void filesAreReadAgainAndWhatTheyHeldStandsInUntilItIsRejected() {
    lifetime = null;
    Identity first = get();
    pass(REREAD_AFTER);
    Identity second = get();
    broken = true;
    pass(REREAD_AFTER);

    assertThat(get()).isEqualTo(second).isNotEqualTo(first);
    cache.rejected(second);
    pass(FIRST_PAUSE.multipliedBy(2));
    assertThat(cache.get()).isCompletedExceptionally();
  }

  private Identity get() {
    return cache.get().join();
  }

  private Identity fetch() {
    fetches++;
    if (broken) {
      throw new CredentialException("source", "it is broken");
    }
    Instant expiry = lifetime == null ? null : now.plus(lifetime);
    return new Identity(Map.of("Authorization", List.of("Bearer " + fetches)), null, expiry);
  }

  private void pass(Duration time) {
    now = now.plus(time);
  }
}
