package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Skim;
import org.junit.jupiter.api.Test;

/** One kube-skim as another's upstream. */
class ChainIT {
  private static final ControlPlane cluster = ControlPlane.shared();

  @Test
  void objectsComeFromTheUpstream() {
    Crd widgets = cluster.crd().install();
    widgets.create(cluster.namespace(), "a", "{'spec': {'size': 1, 'secret': 2}}");
    try (Skim upstream =
            Skim.on(cluster)
                .resource("widgets", widgets, "keep=spec.size")
                .tls()
                .set("skim.auth.mode", "kubernetes")
                .start();
        Skim sidecar =
            Skim.on(cluster)
                .resource("widgets", widgets)
                .set("skim.upstream", upstream.api().url())
                .set("skim.upstream-ca", upstream.certificate())
                .start()) {
      assertThat(sidecar.api().get(widgets.path()).text()).contains("\"spec\":{\"size\":1}");
    }
  }
}
