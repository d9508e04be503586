package dev.kubeskim.kubeconfig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.config.SettingsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoaderTest {
  private static final String CONFIG =
      """
      current-context: c
      contexts: [{name: c, context: {cluster: k, user: u}}]
      clusters: [{name: k, cluster: {server: 'https://api'}}]
      users: [{name: u, user: {token: secret}}]
      """;

  private final Map<String, String> environment = new HashMap<>();
  @TempDir Path home;

  @Test
  void aKubeconfigWinsOverThePodUnlessItHasNoCurrentContext() throws IOException {
    environment.put("KUBERNETES_SERVICE_HOST", "fd00::1");
    environment.put("KUBERNETES_SERVICE_PORT", "6443");
    Path token = Files.writeString(home.resolve("token"), "t");
    environment.put("KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN", token.toString());

    assertThat(loader(CONFIG).load().cluster()).hasToString("https://api");
    Context pod = loader(CONFIG.replace("current-context: c", "")).load();
    assertThat(pod.cluster()).hasToString("https://[fd00::1]:6443");
    assertThat(pod.user().login()).isEqualTo(new Login.Token("", token));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "context: c | context: x | current-context: there is none called \"x\"",
        "cluster: k | cluster: x | contexts[c].cluster: there is none",
        "user: u | user: x | contexts[c].user: there is none",
        "users: [ | users: [{name: u}, | users: two of them are called \"u\"",
        "token: secret | token: secret: [ | neither YAML nor JSON, at line 4",
        "token: secret | token: [secret] | users[u].token: it must be a string",
        "users: | kind: | kind: it must be a string",
        "https://api | https://me:secret@api | clusters[k].server: a user in the URL",
        "https://api | ftp://api | clusters[k].server: it is not"
      })
  void aMistakeIsNamedAndNoSecretIsQuoted(String right, String wrong, String message)
      throws IOException {
    Loader loader = loader(CONFIG.replace(right, wrong));

    assertThatThrownBy(loader::load)
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("secret");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "token: | tokn: | users[u].tokn",
        "token: secret | token:secret | users[u].token...",
        "https: | http: | users[u].token",
        "token: secret | token: t, client-key: k | users[u].client-key"
      })
  void aFieldThatKubectlWouldPassOverIsWarnedOf(String right, String wrong, String field)
      throws IOException {
    assertThat(loader(CONFIG.replace(right, wrong)).load().warnings())
        .singleElement()
        .asString()
        .contains(field + " has no effect");
  }

  @Test
  void aReloadFollowsANewLoginButNeverAnotherContextOrServer() throws IOException {
    Context first = loader(CONFIG).load();
    String renewed = CONFIG.replace("secret", "new");

    assertThat(loader(renewed.replace("context: c", "context: x")).reload(first).user().login())
        .isEqualTo(new Login.Token("new", null));
    assertThat(loader(renewed.replace("//api", "//other")).reload(first)).isSameAs(first);
    assertThat(loader("users: [").reload(first)).isSameAs(first);
  }

  private Loader loader(String config) throws IOException {
    Files.writeString(Files.createDirectories(home.resolve(".kube")).resolve("config"), config);
    environment.put("HOME", home.toString());
    return new Loader(environment);
  }
}
