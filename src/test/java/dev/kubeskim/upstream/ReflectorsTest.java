package dev.kubeskim.upstream;

import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.api.Caches;
import dev.kubeskim.api.FakeClock;
import dev.kubeskim.api.SilentSources;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.ObjectPool;
import dev.kubeskim.persist.Persistence;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.Test;

@QuarkusTest
class ReflectorsTest {
  @Inject Caches caches;
  @Inject ObjectPool pool;
  @Inject SilentSources sources;
  @Inject Persistence disk;
  @Inject FakeClock clock;

  @Test
  void theStopOutlastsATaskThatTheSourcesShare() throws Exception {
    CompletableFuture<ScheduledExecutorService> shared = new CompletableFuture<>();
    ListerWatcher.Factory sharing =
        (resource, threads) -> {
          shared.complete(threads);
          return sources.forResource(resource, threads);
        };
    Reflectors reflectors = new Reflectors(new Catalog(), pool, sharing, disk, clock);
    reflectors.start(new CachedResource(caches.spec("widgets"), pool, clock));
    ScheduledExecutorService threads = shared.join();
    CompletableFuture<Void> task = new CompletableFuture<>();
    new TaskQueue(threads).execute(task::join);
    FutureTask<Boolean> hadEnded =
        new FutureTask<>(
            () -> {
              reflectors.stopAll();
              return threads.isTerminated();
            });
    Thread stopping = new Thread(hadEnded);

    stopping.start();
    eventually(
        () ->
            assertThat(stopping.getState())
                .isIn(Thread.State.TIMED_WAITING, Thread.State.TERMINATED));
    task.complete(null);

    assertThat(hadEnded.get()).isTrue();
  }
}
