package dev.kubeskim.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Loader;
import dev.kubeskim.kubeconfig.Url;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an upstream over TLS gets of our credentials. */
class AuthenticatorTest {
  @TempDir Path folder;

  @Test
  void itGetsTheTokenAndNoClientCertificate() throws IOException {
    Identity identity =
        forUpstream("token: t, client-certificate-data: eA==, client-key-data: eA==");

    assertThat(identity.headers()).isEqualTo(Map.of("Authorization", List.of("Bearer t")));
    assertThat(identity.tls().settings().certificate()).isNull();
  }

  @Test
  void itGetsNoPassword() throws IOException {
    assertThat(forUpstream("username: me, password: secret").headers()).isEmpty();
  }

  @Test
  void aUserWhoImpersonatesIsRefused() {
    assertThatThrownBy(() -> forUpstream("token: t, as: somebody"))
        .hasMessageContaining("impersonation");
  }

  private Identity forUpstream(String user) throws IOException {
    String kubeconfig =
        """
        current-context: it
        contexts: [{name: it, context: {cluster: it, user: it}}]
        clusters: [{name: it, cluster: {server: "https://127.0.0.1:1"}}]
        users: [{name: it, user: {%s}}]
        """;
    Path file = Files.writeString(folder.resolve("config"), kubeconfig.formatted(user));
    Loader loader = new Loader(Map.of("KUBECONFIG", file.toString()));
    Cluster upstream = Cluster.at(Url.parse("https://127.0.0.1:2"), null, Map.of());
    return new Authenticator(loader, loader.load(), null).fetchFor(upstream);
  }
}
