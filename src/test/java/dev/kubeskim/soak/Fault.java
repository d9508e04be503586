package dev.kubeskim.soak;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Scratch;
import java.time.Duration;
import java.util.Locale;

/** What goes wrong upstream. */
enum Fault {
  CONNECTIONS_CUT,
  CONNECTIONS_HALF_OPEN,
  NETWORK_REFUSING,
  NETWORK_SILENT,
  LIST_FROZEN,
  APISERVER_KILLED,
  ETCD_FROZEN,
  CRD_EDITED;

  record Stage(ControlPlane cluster, Relay relay, Crd widgets) {}

  /** Returns once the fault is over. One that lasts, lasts for the given time. */
  void play(Stage stage, Duration length) throws InterruptedException {
    ControlPlane cluster = stage.cluster();
    Relay relay = stage.relay();
    switch (this) {
      case CONNECTIONS_CUT -> relay.cut();
      case CONNECTIONS_HALF_OPEN -> relay.freeze();
      case NETWORK_REFUSING -> hold(relay::refuse, length, relay::thaw);
      case NETWORK_SILENT -> hold(relay::blackhole, length, relay::thaw);
      case LIST_FROZEN -> {
        relay.freezeAfter(100_000);
        relay.cut();
      }
      case APISERVER_KILLED -> hold(cluster::killApiserver, length, cluster::startApiserver);
      case ETCD_FROZEN -> hold(cluster::freezeEtcd, length, cluster::thawEtcd);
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
