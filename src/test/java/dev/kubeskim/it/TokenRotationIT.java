package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** With a pod's credentials, whose token the kubelet replaces. */
@Order(8)
class TokenRotationIT {
  private final ControlPlane cluster = ControlPlane.shared();
  private final String namespace = cluster.namespace();
  private final Account account = cluster.account(namespace);
  private final Resource secrets = cluster.resource("v1", "Secret", "secrets");
  private final Resource configMaps = cluster.configMaps();
  private final String path = configMaps.path(namespace);

  @Test
  void readsTheTokenFileAgainWhenTheOldTokenIsRefused() throws IOException {
    account.grantIn(namespace, configMaps.rule("list", "watch"));
    String firstToken = tokenBoundTo("first");
    Path file = Scratch.file("token", firstToken);
    try (Skim skim =
        Skim.offline()
            .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
            .env("KUBERNETES_SERVICE_PORT", cluster.port())
            .env("KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN", file)
            .env("KUBERNETES_CERTS_CA_FILE", cluster.authority())
            .set("skim.heartbeat", "5s")
            .resource("maps", configMaps, "namespaces=" + namespace)
            .start()) {
      // In good time: the file is replaced before the old token stops working.
      String secondToken = tokenBoundTo("second");
      replace(file, secondToken);
      secrets.delete(namespace, "first");
      skim.eventually(() -> cluster.as(firstToken).get(path).expect(401));
      skim.awaitHeartbeat("maps");
      assertFollows(skim);

      // Too late: the only token is refused for a while.
      secrets.delete(namespace, "second");
      skim.eventually(() -> assertThat(skim.state("maps")).startsWith("stale").contains("401"));
      String thirdToken = account.token();
      replace(file, thirdToken);
      assertFollows(skim);

      assertThat(skim.log()).doesNotContain(firstToken, secondToken, thirdToken);
    }
  }

  /** A token that lasts as long as a new Secret of this name. */
  private String tokenBoundTo(String secret) {
    secrets.create(namespace, secret);
    return account.requestToken(
        Map.of("boundObjectRef", Map.of("apiVersion", "v1", "kind", "Secret", "name", secret)));
  }

  private void assertFollows(Skim skim) {
    configMaps.create(namespace, Scratch.name("map"));
    skim.awaitEqualTo(configMaps, path);
    skim.awaitState("maps", "synced");
  }

  private static void replace(Path file, String token) throws IOException {
    Files.move(Scratch.file("token", token), file, StandardCopyOption.ATOMIC_MOVE);
  }
}
