package dev.kubeskim.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.kubeconfig.Loader;
import dev.kubeskim.kubeconfig.OidcConfig;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import io.vertx.core.Vertx;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OidcProviderTest {
  @AutoClose private static final Vertx vertx = Vertx.vertx();
  @AutoClose private final ScriptedUpstream issuer = ScriptedUpstream.start();
  private final List<String> grants = new CopyOnWriteArrayList<>();
  private final OidcProvider provider =
      new OidcProvider(vertx, Map.of(), () -> Instant.ofEpochSecond(1000));
  private Path file;

  @BeforeEach
  void logInLongAgo() {
    issuer.onOther(Script.body("{\"token_endpoint\":\"%s/token\"}".formatted(issuer.url())));
    Object config =
        Map.of(
            "idp-issuer-url",
            issuer.url(),
            "client-id",
            "us",
            "id-token",
            jwt(1005),
            "refresh-token",
            "old");
    file =
        Kubeconfig.write(
            Map.of("server", "https://localhost"),
            Map.of("auth-provider", Map.of("name", "oidc", "config", config), "as", "visitor"));
  }

  @Test
  void anExpiredTokenIsRenewedAndWrittenBack() throws Exception {
    issue("{\"id_token\":\"%s\",\"refresh_token\":\"new\"}".formatted(jwt(2000)));

    assertThat(provider.credential(written()).authorization()).isEqualTo("Bearer " + jwt(2000));

    assertThat(grants).containsExactly("grant_type=refresh_token&refresh_token=old");
    assertThat(written().idToken()).isEqualTo(jwt(2000));
    assertThat(written().refreshToken()).isEqualTo("new");
    assertThat(file).content().contains("visitor");
  }

  @Test
  void theSecretGoesInTheHeaderAloneAndThenInTheFormAlone() throws Exception {
    writeYaml();
    Script tokens = Script.body("{\"id_token\":\"%s\"}".formatted(jwt(2000)));
    issuer.onReview(
        request -> {
          grants.add(request.headers().get("Authorization") + " " + request.body());
          (grants.size() == 1 ? Script.status(401, "InvalidClient") : tokens).play(request);
        });

    provider.credential(written());

    assertThat(grants)
        .containsExactly(
            "[Basic dXM6aHVzaA==] grant_type=refresh_token&refresh_token=old",
            "null grant_type=refresh_token&refresh_token=old&client_id=us&client_secret=hush");
  }

  @Test
  void savingLeavesOtherValuesAsTheyAreWritten() throws Exception {
    writeYaml();
    issue("{\"id_token\":\"%s\",\"refresh_token\":\"007\"}".formatted(jwt(2000)));

    provider.credential(written());

    assertThat(written().idToken()).isEqualTo(jwt(2000));
    assertThat(written().refreshToken()).isEqualTo("007");
    assertThat(file).content().contains("{colors: yes}", "name: 'y'", "refresh-token: theirs");
  }

  private void writeYaml() throws Exception {
    Files.writeString(
        file,
        """
        preferences: {colors: yes}
        current-context: it
        contexts: [{name: it, context: {cluster: it, user: it}}]
        clusters: [{name: it, cluster: {server: "https://localhost"}}]
        users:
        - name: 'y'
          user: {auth-provider: {name: oidc, config: {refresh-token: theirs}}}
        - name: it
          user:
            auth-provider:
              name: oidc
              config:
                idp-issuer-url: %s
                client-id: us
                client-secret: hush
                refresh-token: old
        """
            .formatted(issuer.url()));
  }

  @Test
  void aRefreshTokenThatIsNotReplacedIsKept() throws Exception {
    issue("{\"id_token\":\"%s\"}".formatted(jwt(2000)));

    provider.credential(written());

    assertThat(written().refreshToken()).isEqualTo("old");
  }

  @Test
  void renewedTokensThatCannotBeWrittenAreRemembered() throws Exception {
    issue("{\"id_token\":\"%s\"}".formatted(jwt(2000)));
    OidcConfig written = written();
    Files.delete(file);

    provider.credential(written);
    provider.credential(written);

    assertThat(grants).hasSize(1);
  }

  @Test
  void aRefusalIsReportedWithoutItsBody() {
    issuer.onReview(Script.status(400, "InvalidGrant"));

    assertThatThrownBy(() -> provider.credential(written()))
        .hasMessage("auth-provider oidc at %s: the issuer answered 400", issuer.url());
  }

  private void issue(String reply) {
    Script note = request -> grants.add(request.body());
    issuer.onReview(note.then(Script.body(reply)));
  }

  private OidcConfig written() {
    return (OidcConfig) new Loader(Map.of("KUBECONFIG", file.toString())).load().user().login();
  }

  private static String jwt(long expiry) {
    byte[] claims = ("{\"exp\":" + expiry + "}").getBytes(UTF_8);
    return "header." + Base64.getUrlEncoder().encodeToString(claims) + ".signature";
  }
}
