package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Rule;
import dev.kubeskim.testbed.Skim;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** One resource fails, and recovers, while another goes on. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ResourceIsolationIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Map<String, ?> LARGE = Map.of("spec", "x".repeat(100_000));

  private static String namespace;
  private static Account account;
  private static Crd healthy;
  private static Crd forbidden;
  private static Crd oversized;
  private static Crd revoked;
  private static Crd growing;
  private static Account.Grant revocable;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    namespace = cluster.namespace();
    account = cluster.account(namespace);
    healthy = installWithOneObject();
    forbidden = installWithOneObject();
    oversized = installWithOneObject();
    revoked = installWithOneObject();
    growing = installWithOneObject();
    oversized.create(namespace, "large", LARGE);
    account.grant(reading(healthy), reading(oversized), reading(growing));
    revocable = account.grant(reading(revoked));
    skim =
        Skim.on(account.kubeconfig())
            .set("skim.heartbeat", "5s")
            .resource("healthy", healthy)
            .resource("forbidden", forbidden, "optional=true")
            .resource("oversized", oversized, "optional=true", "max-bytes=64K")
            .resource("revoked", revoked)
            .resource("growing", growing, "max-bytes=64K")
            .start();
  }

  @Test
  @Order(1) // Before its back-off has grown.
  void failsAloneUntilItMayList() {
    assertFailedAlone("forbidden", forbidden, "forbidden");

    account.grant(reading(forbidden));

    assertRecovers("forbidden", forbidden);
  }

  @Test
  @Order(2)
  void failsAloneUntilItFitsInMaxBytes() {
    assertFailedAlone("oversized", oversized, "skim.resources.oversized.max-bytes");

    oversized.delete(namespace, "large");

    assertRecovers("oversized", oversized);
  }

  @Test
  void isStaleAloneWhileItsRightsAreRevoked() {
    revocable.revoke();
    assertStaleAlone("revoked", revoked, "forbidden");

    account.grant(reading(revoked));

    assertRecovers("revoked", revoked);
  }

  @Test
  void isStaleAloneWhileItHasOutgrownMaxBytes() {
    growing.create(namespace, "large", LARGE);
    assertStaleAlone("growing", growing, "skim.resources.growing.max-bytes");
    assertThat(skim.api().get(growing.path()).header("Warning")).doesNotContain("out of contact");
    assertThat(skim.api().get(growing.path(namespace, "large")).failure(503))
        .contains("max-bytes", "heaviest fields are \"spec\"");

    growing.delete(namespace, "large");

    assertRecovers("growing", growing);
  }

  private static void assertFailedAlone(String name, Crd crd, String cause) {
    assertThat(skim.awaitState(name, "failed")).contains(cause);
    Reply reply = skim.api().get(crd.path());
    assertThat(reply.failure(503)).contains(cause);
    assertThat(reply.header("Retry-After")).isNull();
    assertThat(skim.metric("skim_resource_state", "resource", name, "state", "failed")).isOne();
    assertOthersAreWell(name);
  }

  private static void assertStaleAlone(String name, Crd crd, String cause) {
    skim.eventually(() -> assertThat(skim.state(name)).startsWith("stale").contains(cause));
    Reply reply = skim.api().get(crd.path());
    assertThat(reply.names()).containsExactly("first");
    assertThat(reply.header("Warning")).startsWith("299 - ");
    assertOthersAreWell(name);
  }

  private static void assertOthersAreWell(String failing) {
    healthy.create(namespace, "beside-" + failing);
    skim.awaitEqualTo(healthy);
    assertThat(skim.api().get(healthy.path()).header("Warning")).isNull();
    assertThat(skim.metric("skim_resource_errors_total", "resource", failing)).isPositive();
    skim.management().get("/q/health/ready").ok();
    skim.management().get("/q/health/live").ok();
  }

  private static void assertRecovers(String name, Crd crd) {
    crd.create(namespace, "second");
    skim.awaitEqualTo(crd);
    skim.awaitState(name, "synced");
  }

  private static Crd installWithOneObject() {
    Crd crd = cluster.crd().install();
    crd.create(namespace, "first");
    return crd;
  }

  private static Rule reading(Crd crd) {
    return crd.rule("list", "watch");
  }
}
