package dev.kubeskim.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.kubeskim.config.SettingsException;
import org.junit.jupiter.api.Test;

class BeansTest {
  @Test
  void theStartFailsUnlessQuarkusListensOnTheHostThatWasChecked() {
    assertThat(new Beans("127.0.0.1").settings.onLoopback()).isTrue();

    assertThatExceptionOfType(SettingsException.class)
        .isThrownBy(() -> new Beans("0.0.0.0"))
        .withMessageStartingWith("quarkus.http.host: ");
  }
}
