package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Call;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Interposer;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** One kube-skim as another's upstream. ReadsIT and WatchDifferentialIT have chains too. */
class ChainIT {
  private static final ControlPlane cluster = ControlPlane.shared();

  private final Crd widgets =
      cluster
          .crd()
          .column("Size", "integer", ".spec.size")
          .column("Secret", "integer", ".spec.secret")
          .install();
  private final String namespace = cluster.namespace();

  @Test
  void aSidecarHasTheUpstreamsShape() {
    widgets.create(namespace, "a", "{'spec': {'size': 1, 'secret': 2}}");
    try (Skim upstream =
            Skim.on(cluster)
                .resource("widgets", widgets, "keep=spec.size", "namespaces=" + namespace)
                .tls()
                .set("skim.auth.mode", "kubernetes")
                .start();
        Skim sidecar =
            Skim.on(cluster)
                .resource("widgets", widgets, "label-selector=!old", "indexes=spec.secret")
                .set("skim.upstream", upstream.api().url())
                .set("skim.upstream-ca", upstream.certificate())
                .start()) {
      Reply list = sidecar.api().get(widgets.path());
      assertThat(list.text()).contains("\"spec\":{\"size\":1}");
      assertThat(list.header("Skim-Trimmed")).isEqualTo("bookkeeping,keep");
      assertThat(list.header("Skim-Scope"))
          .isEqualTo("labelSelector=%21old&namespaces=" + namespace);
      assertThat(list.header("Skim-Chain")).isNull();

      assertThat(sidecar.api().get(widgets.path(), "fieldSelector", "spec.size=1").names())
          .containsExactly("a");
      Map.of("fieldSelector", "spec.secret=2", "fields", "spec.secret", "sortBy", "spec.secret")
          .forEach(
              (name, value) ->
                  assertThat(sidecar.api().get(widgets.path(), name, value).failure(400))
                      .contains("spec.secret is trimmed away by the upstream's keep"));
      Reply table =
          sidecar
              .api()
              .withHeader("Accept", "application/json;as=Table;g=meta.k8s.io;v=v1")
              .get(widgets.path());
      assertThat(table.json().path("columnDefinitions").findValuesAsText("name"))
          .containsExactly("Name", "Size");
      assertThat(table.header("Warning")).contains("column Secret is left out");
      assertThat(sidecar.api().get(widgets.path("other")).failure(403)).contains("upstream");
      assertThat(sidecar.log()).contains("skim.resources.widgets.indexes: spec.secret is trimmed");
    }
  }

  @Test
  void aKubeconfigAtAKubeSkimIsAChainThatShowsAnOutageAndFollowsARelist() {
    widgets.create(namespace, "a");
    try (Relay relay = Relay.to(cluster);
        Skim upstream =
            Skim.on(relay.kubeconfig())
                .resource("widgets", widgets, "drop=spec.secret")
                .set("skim.heartbeat", "5s")
                .start();
        Skim sidecar =
            Skim.on(Kubeconfig.write(upstream.api().url()))
                .resource("widgets", widgets)
                .set("skim.heartbeat", "5s")
                .start();
        Watch watch = sidecar.api().watch(widgets.path())) {
      sidecar.api().get(widgets.path(), "fieldSelector", "spec.secret=2").failure(400);

      relay.refuse();
      sidecar.eventually(
          () -> assertThat(sidecar.state("widgets")).contains("the upstream is stale"));
      sidecar.eventually(
          () -> sidecar.api().get(widgets.path(), "maxStalenessSeconds", "12").failure(503));
      Reply stale = sidecar.api().get(widgets.path()).ok();
      assertThat(Long.parseLong(stale.header("Skim-Staleness"))).isGreaterThanOrEqualTo(12);
      sidecar.eventually(
          () ->
              assertThat(sidecar.api().get(widgets.path()).header("Warning"))
                  .contains("the upstream is stale"));
      assertThat(sidecar.metric("skim_resource_staleness_seconds", "resource", "widgets"))
          .isGreaterThan(12);

      // The edit makes the upstream list again, so the writes come down as one difference.
      widgets.delete(namespace, "a");
      widgets.create(namespace, "b");
      widgets.create(namespace, "c");
      widgets.edit(crd -> crd.withObject("/spec/names").putArray("shortNames").add("chained"));
      relay.thaw();

      watch.await("ADDED c");
      assertThat(watch.summaries()).containsExactly("ADDED a", "DELETED a", "ADDED b", "ADDED c");
      sidecar.awaitState("widgets", "synced");
      sidecar.awaitEqualTo(widgets);
      sidecar.eventually(
          () -> assertThat(sidecar.log()).contains("the upstream is stale", "current again"));
    }
  }

  @Test
  void rbacAsksTheApiserverAndNotTheUpstream() {
    String rules =
        Skim.on(cluster)
            .resource("widgets", "widget." + widgets.group())
            .set("skim.upstream", "https://127.0.0.1:" + Scratch.port())
            .set("skim.upstream-ca", "/only/in/the/pod/ca.crt")
            .run("rbac", "--exact")
            .ok();

    assertThat(rules).contains("resources: [\"widgets\"]");
  }

  @Test
  void noCredentialGoesOverPlainHttp() {
    try (Interposer upstream = Interposer.to(cluster);
        Skim sidecar =
            Skim.on(cluster)
                .resource("widgets", widgets)
                .set("skim.upstream", upstream.url())
                .start()) {
      Interposer.Route route = upstream.route(widgets.path());

      assertThat(route.await(Call.LIST, 1).get(0).header("Authorization")).isNull();
      assertThat(route.await(Call.WATCH, 1).get(0).header("Authorization")).isNull();
    }
  }
}
