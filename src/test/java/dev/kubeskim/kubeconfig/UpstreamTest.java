package dev.kubeskim.kubeconfig;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.config.SettingsException;
import dev.kubeskim.config.Variables;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpstreamTest {
  @ParameterizedTest
  @CsvSource({
    "skim.example:8080, '', skim.upstream: it is not an http",
    "ftp://skim.example, '', skim.upstream: it is not an http",
    "https://me:secret@skim.example, '', skim.upstream: a user in the URL",
    "https://skim.example/?secret, '', skim.upstream: the URL can have no query",
    "http://skim.example, ca.crt, skim.upstream-ca: it needs an https",
    "'', ca.crt, skim.upstream-ca: it needs an https",
    "https://skim.example, /no/such/ca.crt, skim.upstream-ca: /no/such/ca.crt is missing"
  })
  void aMistakeIsOneLineThatQuotesNoSecret(
      String url, String authority, String message, @TempDir Path home) {
    Map<String, String> variables =
        Map.of(
            "SKIM_RESOURCES_IT_RESOURCE",
            "pods",
            "SKIM_UPSTREAM",
            url,
            "SKIM_UPSTREAM_CA",
            authority);

    assertThatThrownBy(
            () ->
                Upstream.checkAuthority(
                    Upstream.of(Variables.read(home, variables).skim(), Map.of())))
        .isInstanceOf(SettingsException.class)
        .hasMessageStartingWith(message)
        .hasMessageNotContaining("secret");
  }
}
