package dev.kubeskim.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Pem;
import dev.kubeskim.kubeconfig.Url;
import dev.kubeskim.testbed.Authority;
import dev.kubeskim.testbed.ScriptedUpstream;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.vertx.core.Vertx;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServerTrustTest {
  private static final String TRUSTED = "trusted";
  private static final String ADDRESS = "127.0.0.1";

  @AutoClose private static final Vertx vertx = Vertx.vertx();
  private final Authority authority = new Authority();

  @ParameterizedTest
  @ValueSource(strings = {"extendedKeyUsage=serverAuth", "subjectAltName=IP:127.0.0.1"})
  void aCommonNameIsNoHostName(String extension) throws Exception {
    assertThat(
            connect(authority.server("localhost", extension), "localhost", authority.certificate()))
        .contains("not trusted", "no subject alternative name for localhost");
  }

  @Test
  void aSelfSignedCertificateIsTrustedUntilItExpires() throws Exception {
    Authority.Issued current = Authority.selfSigned(1);
    Authority.Issued expired = Authority.selfSigned(-1);

    assertThat(connect(current, ADDRESS, current.certificate())).isEqualTo(TRUSTED);
    assertThat(connect(expired, ADDRESS, expired.certificate())).endsWith("it has expired");
  }

  @Test
  void anExpiredAuthorityVouchesForNobodyAndSpoilsNoOther() throws Exception {
    Authority.Issued server = authority.server("DNS:localhost");
    Path expired = authority.expiredCertificate();

    assertThat(connect(server, "localhost", expired)).contains("its authority has expired");
    assertThat(connect(server, "localhost", expired, new Authority().certificate()))
        .contains("its authority has expired");
    assertThat(connect(server, "localhost", expired, authority.certificate())).isEqualTo(TRUSTED);
  }

  /** Why the server was refused, if it was. */
  private static String connect(Authority.Issued certificate, String name, Path... authorities)
      throws Exception {
    StringBuilder bundle = new StringBuilder();
    for (Path file : authorities) {
      bundle.append(Files.readString(file));
    }
    Pem pem = new Pem("authorities", null, bundle.toString());
    Tls tls = new Tls(new Tls.Settings(name, false, pem, null, null));
    try (ScriptedUpstream server = ScriptedUpstream.start(certificate);
        HttpClient http =
            HttpClients.open(vertx, Cluster.at(Url.parse(server.url()), pem, Map.of()), tls, 1)) {
      http.sendAsync(
              http.newHttpRequestBuilder().uri(server.url() + "/version").build(), byte[].class)
          .get(30, TimeUnit.SECONDS);
      return TRUSTED;
    } catch (ExecutionException e) {
      return RequestFailure.of(e).message();
    }
  }
}
