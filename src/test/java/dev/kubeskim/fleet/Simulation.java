package dev.kubeskim.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Ticker;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.json.JsonValue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** Replicas behind one address and their informers, on a clock that moves in half seconds. */
final class Simulation implements Ticker {
  private static final Duration STEP = Duration.ofMillis(500);

  final FakeEtcd etcd = new FakeEtcd();
  final List<Pod> pods = new ArrayList<>();
  final List<Informer> informers = new ArrayList<>();
  final Random random;

  /** The chances in each step: of a write, and that an informer resumes elsewhere. */
  double writes = 1;

  double reconnects;

  private long now;
  private int started;

  Simulation(long seed, int replicas, String keep, int clients) {
    random = new Random(seed);
    // No write mends the shape of the first.
    List.of("cold", "hot").forEach(name -> etcd.widgets.put(name, ++etcd.revision));
    for (int i = 0; i < replicas; i++) {
      start(keep);
      run(1);
    }
    for (int i = 0; i < clients; i++) {
      informers.add(new Informer(this));
    }
    run(5);
  }

  @Override
  public long read() {
    return now;
  }

  long seconds() {
    return Duration.ofNanos(now).toSeconds();
  }

  Pod anyPod() {
    return pods.get(random.nextInt(pods.size()));
  }

  @CanIgnoreReturnValue
  Pod start(String keep) {
    Pod pod = new Pod(this, "pod-" + started++, keep);
    pods.add(pod);
    return pod;
  }

  void kill(Pod pod) {
    pods.remove(pod);
  }

  void stop(Pod pod) {
    kill(pod);
    pod.stopServing();
    pod.replica.leave();
  }

  /** Replaces each replica in turn, the new one first. */
  void roll(String keep) {
    for (Pod old : List.copyOf(pods)) {
      start(keep);
      run(10);
      stop(old);
      run(1);
    }
  }

  void run(int seconds) {
    for (long end = now + Duration.ofSeconds(seconds).toNanos(); now < end; now += STEP.toNanos()) {
      if (random.nextDouble() < writes) {
        etcd.widgets.put("hot", ++etcd.revision);
        pods.forEach(pod -> pod.written("hot"));
      }
      pods.forEach(Pod::step);
      informers.forEach(informer -> informer.step(random.nextDouble() < reconnects));
      for (Pod pod : pods) {
        var watchers = pod.store().resource().counters().watchers;
        watchers.reset();
        watchers.add(informers.stream().filter(informer -> informer.watches(pod)).count());
      }
    }
  }

  void forgetExpiries() {
    informers.forEach(informer -> informer.expiries.clear());
  }

  List<Long> expiries() {
    return informers.stream().flatMap(informer -> informer.expiries.stream()).sorted().toList();
  }

  /** Every informer holds etcd's widgets in the shape of the newest replica. */
  void assertInformersAreRight() {
    Pod newest = pods.get(pods.size() - 1);
    Map<String, String> truth = new TreeMap<>();
    for (String name : etcd.widgets.keySet()) {
      truth.put(name, Informer.describe(JsonValue.of(newest.stored(name).json())));
    }
    assertThat(informers).allSatisfy(informer -> assertThat(informer.held).isEqualTo(truth));
  }
}
