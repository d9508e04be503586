package dev.kubeskim.upstream;

import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.Writer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Takes one reflector's steps, and others' tasks in between, as the store's only writer. */
final class ReflectorLoop implements Writer {
  private static final Logger LOG = Logger.getLogger(ReflectorLoop.class);

  /** Beyond a heartbeat, longer than any pause that a reflector makes on purpose. */
  private static final Duration STUCK_AFTER = Duration.ofMinutes(5);

  private final Store store;
  private final TaskQueue tasks;
  private final Runnable afterEachStep;
  private final AtomicBoolean willFollow = new AtomicBoolean();

  private volatile @Nullable Reflector reflector;
  private volatile boolean hasDied;
  private TaskQueue.@Nullable Timer nextStep;
  private boolean stopped;

  ReflectorLoop(Store store, TaskQueue tasks, Runnable afterEachStep) {
    this.store = store;
    this.tasks = tasks;
    this.afterEachStep = afterEachStep;
  }

  /** Becomes the store's writer. The reflector is made by its first task, which may load a file. */
  void start(Supplier<Reflector> opening) {
    store.writer(this);
    execute(
        () -> {
          hasDied = true;
          Reflector opened = opening.get();
          reflector = opened;
          hasDied = false;
          step(opened);
        });
  }

  private void step(Reflector stepping) {
    stepping
        .step()
        .thenAccept(
            pause -> {
              afterEachStep.run();
              nextStep = tasks.after(pause, () -> step(stepping));
            })
        .whenComplete(
            (unused, failure) -> {
              if (failure != null && !(Futures.cause(failure) instanceof CancellationException)) {
                LOG.errorf(Futures.cause(failure), "%s: its reflector has died", store);
                hasDied = true;
              }
            });
  }

  /** A task that is given after the stop never runs. */
  @Override
  public void execute(Runnable task) {
    tasks.execute(
        () -> {
          if (!stopped) {
            task.run();
          }
        });
  }

  @Override
  public void restart(Runnable task) {
    execute(
        () -> {
          Reflector running = reflector;
          if (running != null) {
            running.abandon();
            cancelNextStep();
            nextStep = tasks.after(Duration.ZERO, () -> step(running));
          }
          task.run();
        });
  }

  @Override
  public void relist() {
    restart(() -> Optional.ofNullable(reflector).ifPresent(Reflector::requireList));
  }

  /** Tells the reflector of a new choice of namespaces. Calls that pile up count as one. */
  void followNamespaces() {
    if (willFollow.compareAndSet(false, true)) {
      execute(
          () -> {
            willFollow.set(false);
            Reflector running = reflector;
            if (running != null) {
              running.followNamespaces();
            }
          });
    }
  }

  /** Ends the reflector and empties the store. Open watches end, and late reads get 503. */
  void stop() {
    execute(
        () -> {
          stopped = true;
          Reflector running = reflector;
          reflector = null;
          if (running != null) {
            running.close();
          }
          cancelNextStep();
          store.drop(SyncState.SYNCING, "it was stopped or replaced");
          store.writer(null);
        });
  }

  private void cancelNextStep() {
    if (nextStep != null) {
      nextStep.cancel();
      nextStep = null;
    }
  }

  /** Whether it has died, or has done nothing for far too long. To queue behind lists is not so. */
  boolean isStuck() {
    Reflector running = reflector;
    Duration limit = store.resource().spec().heartbeat().plus(STUCK_AFTER);
    boolean isQueued = running != null && running.waitsForTurn();
    return hasDied || (!isQueued && store.sync().idleTime().compareTo(limit) >= 0);
  }
}
