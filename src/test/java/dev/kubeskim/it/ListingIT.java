package dev.kubeskim.it;

import static dev.kubeskim.testbed.Call.LIST;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Exchange;
import dev.kubeskim.testbed.Interposer;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Tunnel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lists ask as little of the apiserver and of the network as they can. */
class ListingIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final int OBJECTS = 520;
  private static final int PADDING = 1000;

  private static Crd widgets;
  private static String path;

  @BeforeAll
  static void createTwoPages() {
    widgets = cluster.crd().install();
    String namespace = cluster.namespace();
    path = widgets.path(namespace);
    widgets.createMany(namespace, OBJECTS, i -> Map.of("spec", "x".repeat(PADDING)));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anApiserverOffLoopbackSendsAllOnOneConnectionAndListsInGzipUnlessThatIsDisabled(
      boolean disabled) {
    // The tunnel leads to loopback whatever name it is asked for.
    try (Tunnel proxy = new Tunnel(cluster.port())) {
      Path kubeconfig =
          Kubeconfig.write(
              Map.of(
                  "server",
                  "https://kubernetes.default.svc",
                  "certificate-authority",
                  cluster.authority().toString(),
                  "disable-compression",
                  disabled,
                  "proxy-url",
                  "http://" + proxy.address()),
              Map.of("token", cluster.adminToken()));
      try (Skim skim = Skim.on(kubeconfig).resource("widgets", widgets).start()) {
        skim.awaitEqualTo(widgets, path);

        double received = skim.metric("skim_resource_received_bytes_total");
        assertThat(received < OBJECTS * PADDING / 4.0)
            .as("zipped: %s", received)
            .isEqualTo(!disabled);
        assertThat(proxy.requests()).hasSize(1);
      }
    }
  }

  @Test
  void pagesThatKeepExpiringGiveWayToOneListWhichOnLoopbackIsNotZipped() {
    try (Interposer interposer = Interposer.to(cluster)) {
      Interposer.Route route = interposer.route(widgets.path());
      Script expired = Script.status(410, "Expired");
      route.answer(LIST, route.forward(), expired, route.forward(), expired);
      try (Skim skim = Skim.on(interposer.kubeconfig()).resource("widgets", widgets).start()) {
        skim.awaitEqualTo(widgets, path);

        List<Exchange> lists = route.requests(LIST);
        assertThat(lists).hasSize(5).allMatch(list -> list.header("Accept-Encoding") == null);
        assertThat(lists.get(4)).hasToString("GET " + widgets.path());
      }
    }
  }

  @Test
  void theNamespacesOfAResourceAreListedThreeAtATime() {
    CountDownLatch released = new CountDownLatch(1);
    AtomicInteger open = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    Script begin = list -> most.accumulateAndGet(open.incrementAndGet(), Math::max);
    Script end = list -> open.decrementAndGet();
    try (ScriptedUpstream upstream = ScriptedUpstream.start()) {
      upstream.onList(begin.then(Script.waitFor(released)).then(end).then(Script.list(1)));
      try (Skim skim =
          Skim.on(upstream)
              .set("skim.resources.widgets.namespaces", "a,b,c,d,e,f,g,h")
              .startUnready()) {
        skim.eventually(() -> assertThat(open).hasValueGreaterThanOrEqualTo(3));
        released.countDown();
        skim.awaitReady();

        assertThat(most).hasValue(3);
        assertThat(upstream.requests())
            .filteredOn(request -> request.path().contains("customresourcedefinitions"))
            .as("the stores share their reads of the CRD")
            .hasSizeBetween(1, 4);
      }
    }
  }
}
