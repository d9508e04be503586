package dev.kubeskim.kubeconfig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Go's rules for the environment, on hosts that a comparison with kubectl would have to reach. */
class ProxyTest {
  @ParameterizedTest
  @CsvSource({
    "api.plant.example, *.plant.example, true",
    "plant.example, *.plant.example, false",
    "plant.example, .plant.example, false",
    "plant.example, plant.example, true",
    "API.plant.example, Plant.example, true",
    "eggplant.example, plant.example, false",
    "plant.example, plant.example:443, true",
    "plant.example:6443, plant.example:443, false",
    "plant.example, *plant.example, false",
    "plant.example, ',,:443', false",
    "10.1.2.3, 10.1.2.3, true",
    "10.1.2.3, .2.3, false",
    "10.1.2.3, 10.1.2.3:80, false",
    "10.1.2.3, 10.0.0.0/15, true",
    "10.2.2.3, 10.0.0.0/15, false",
    "10.1.2.3, 10.1.2.3/33, false",
    "10.1.2.3, ::/0, false",
    "[fd00::1], fd00:0::1, true",
    "[fd00::1]:6443, [fd00::1]:6443, true",
    "[fd00::1], fc00::/7, true",
    "localhost, '', true",
    "127.0.0.9, '', true",
    "[::1], '', true"
  })
  void noProxyExempts(String server, String entries, boolean exempt) {
    Map<String, String> environment = Map.of("HTTPS_PROXY", "proxy:3128", "NO_PROXY", entries);

    assertThat(proxy("https://" + server, environment) == null).isEqualTo(exempt);
  }

  @Test
  void eachSchemeHasItsOwnVariable() {
    Map<String, String> environment = Map.of("http_proxy", "a", "HTTPS_PROXY", "socks5://u:p@b");

    assertThat(proxy("http://api", environment)).hasToString("http://a");
    assertThat(proxy("https://api", environment)).hasToString("socks5://b");
  }

  @Test
  void aProxyThatCannotBeUsedIsRefusedOnlyIfItWouldBe() {
    Map<String, String> environment = Map.of("https_proxy", "https://me:secret@proxy");

    assertThat(proxy("https://localhost", environment)).isNull();
    assertThatThrownBy(() -> proxy("https://api", environment))
        .hasMessageStartingWith("https_proxy: ")
        .hasMessageNotContaining("secret");
  }

  private static Proxy proxy(String server, Map<String, String> environment) {
    return Proxy.fromEnvironment(Url.parse(server), environment);
  }
}
