package dev.kubeskim.soak;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Scratch;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** What goes wrong upstream, or with the process. */
enum Fault {
  CONNECTIONS_CUT,
  CONNECTIONS_HALF_OPEN,
  NETWORK_REFUSING,
  NETWORK_SILENT,
  NETWORK_SLOW,
  /** The apiserver restarts while writes are being missed, so only a list closes the gap. */
  HISTORY_LOST,
  LIST_FROZEN,
  APISERVER_KILLED,
  ETCD_FROZEN,
  ETCD_WATCH_MUTE,
  CRD_EDITED,
  /** It starts again from its disk snapshot, with the apiserver out of reach. */
  PROCESS_KILLED;

  /** About a quarter of what the writes take. */
  private static final int SLOW_BYTES_A_SECOND = 8_000;

  /**
   * @param steady is never restarted, so that a leak shows in its heap
   * @param persistent keeps a disk snapshot, and is the one that is killed
   */
  record Stage(ControlPlane cluster, Crd widgets, Subject steady, Subject persistent) {
    List<Subject> subjects() {
      return List.of(steady, persistent);
    }

    Runnable network(Consumer<Relay> change) {
      return () -> subjects().forEach(subject -> change.accept(subject.relay()));
    }
  }

  /** Returns once the fault is over. One that lasts, lasts for the given time. */
  void play(Stage stage, Duration length) throws InterruptedException {
    ControlPlane cluster = stage.cluster();
    Runnable thaw = stage.network(Relay::thaw);
    switch (this) {
      case CONNECTIONS_CUT -> stage.network(Relay::cut).run();
      case CONNECTIONS_HALF_OPEN -> stage.network(Relay::freeze).run();
      case NETWORK_REFUSING -> hold(stage.network(Relay::refuse), length, thaw);
      case NETWORK_SILENT -> hold(stage.network(Relay::blackhole), length, thaw);
      case NETWORK_SLOW ->
          hold(stage.network(relay -> relay.throttle(SLOW_BYTES_A_SECOND)), length, thaw);
      case HISTORY_LOST -> {
        hold(stage.network(Relay::refuse), length, cluster::killApiserver);
        cluster.startApiserver();
        thaw.run();
      }
      case LIST_FROZEN -> {
        HISTORY_LOST.play(stage, length);
        stage.network(relay -> relay.freezeAfter(100_000)).run();
      }
      case APISERVER_KILLED -> hold(cluster::killApiserver, length, cluster::startApiserver);
      case ETCD_FROZEN -> hold(cluster::freezeEtcd, length, cluster::thawEtcd);
      case ETCD_WATCH_MUTE ->
          hold(() -> cluster.etcdRelay().mute(stage.widgets()), length, cluster.etcdRelay()::heal);
      case PROCESS_KILLED -> hold(stage.persistent()::killAndStartCutOff, length, thaw);
      case CRD_EDITED ->
          stage.widgets().column(Scratch.name("Size"), "integer", ".spec.size").edit(spec -> {});
    }
  }

  private static void hold(Runnable begin, Duration length, Runnable end)
      throws InterruptedException {
    begin.run();
    try {
      Thread.sleep(length.toMillis());
    } finally {
      end.run();
    }
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
