package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Skim;
import org.junit.jupiter.api.Test;

class ComputedFieldsIT {
  @Test
  void aSelectorThatOnlyTheApiserverCanAnswerIsRefusedRatherThanEmpty() {
    ControlPlane cluster = ControlPlane.shared();
    Resource nodes = cluster.resource("v1", "Node", "nodes");
    nodes.create("", "schedulable");
    try (Skim skim = Skim.on(cluster).resource("nodes", nodes).start()) {
      String computed = "spec.unschedulable=false";
      assertThat(cluster.admin().get(nodes.path(), "fieldSelector", computed).names())
          .contains("schedulable");

      assertThat(skim.api().get(nodes.path(), "fieldSelector", computed).failure(400))
          .contains("compare it with true");
      assertThat(skim.api().get(nodes.path(), "fieldSelector", "spec.unschedulable!=true").names())
          .contains("schedulable");
    }
  }
}
