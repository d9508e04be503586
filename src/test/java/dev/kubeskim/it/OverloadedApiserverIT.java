package dev.kubeskim.it;

import dev.kubeskim.testbed.Call;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Interposer;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.Skim;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** An apiserver that fails a probe or keeps a watch waiting gets no list on top of its load. */
@Order(6)
class OverloadedApiserverIT {
  private static final ControlPlane cluster = ControlPlane.shared();

  /** Longer than a heartbeat. Priority and Fairness can queue a request for longer still. */
  private static final Duration QUEUED = Duration.ofSeconds(6);

  private static ResumingCaches caches;
  @AutoClose private static Interposer interposer;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    caches = new ResumingCaches(cluster);
    interposer = Interposer.to(cluster);
    skim = caches.start(Skim.on(interposer.kubeconfig()));
  }

  @Test
  void resumesAfterAFailedProbe() {
    CountDownLatch written = new CountDownLatch(1);
    Script failure = Script.waitFor(written).then(Script.status(500, "InternalError"));

    caches.assertResumeAfter(skim, () -> intercept(Call.PROBE, failure), written::countDown);
  }

  @Test
  void resumesAfterAWatchWhoseHeadersComeLate() {
    CountDownLatch written = new CountDownLatch(1);
    Script late =
        Script.waitFor(written)
            .then(
                exchange -> {
                  Duration left = Duration.between(Instant.now(), exchange.received().plus(QUEUED));
                  Thread.sleep(Math.max(0, left.toMillis()));
                  interposer.route(exchange.path()).forward().play(exchange);
                });

    caches.assertResumeAfter(skim, () -> intercept(Call.WATCH, late), written::countDown);
  }

  /** Has a script answer each cache's next request of a kind, and waits for those requests. */
  private static void intercept(Call call, Script script) {
    Set<String> awaited = ConcurrentHashMap.newKeySet();
    Script arrival = exchange -> awaited.remove(exchange.path());
    caches.forEach(
        cache -> {
          awaited.add(cache.widgets().path());
          interposer.route(cache.widgets().path()).answer(call, arrival.then(script));
        });
    Eventually.await().until(awaited::isEmpty);
  }
}
