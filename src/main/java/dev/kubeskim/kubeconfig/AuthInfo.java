package dev.kubeskim.kubeconfig;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A kubeconfig's user: who we are, and whom we act as.
 *
 * @param login null if there is only a client certificate, or nothing
 */
public record AuthInfo(
    @Nullable Login login,
    @Nullable Pem certificate,
    @Nullable Pem key,
    Map<String, List<String>> impersonationHeaders) {
  private static final List<String> CREDENTIALS =
      List.of(
          "token",
          "tokenFile",
          "username",
          "password",
          "client-certificate",
          "client-certificate-data",
          "client-key",
          "client-key-data",
          "auth-provider",
          "exec");
  private static final List<String> FIELDS =
      Stream.concat(
              CREDENTIALS.stream(),
              Stream.of("as", "as-uid", "as-groups", "as-user-extra", "extensions"))
          .toList();

  static AuthInfo ofTokenFile(Path file) {
    return new AuthInfo(new Login.Token("", file), null, null, Map.of());
  }

  static AuthInfo read(Stanza user, Url server, Consumer<String> warnings) {
    user.warnOfUnknown(warnings, FIELDS);
    user.refuseBoth("token", "username");
    user.refuseBoth("token", "password");
    user.refuseBoth("exec", "auth-provider");
    Map<String, List<String>> impersonation = Impersonation.headers(user);
    if (!server.isTls()) {
      warnOfUnused(user, warnings, "credentials are sent only to an https:// server", CREDENTIALS);
      return new AuthInfo(null, null, null, impersonation);
    }
    Pem certificate = user.pem("client-certificate");
    Pem key = certificate == null ? null : user.pem("client-key");
    if (certificate == null) {
      List<String> keys = List.of("client-key", "client-key-data");
      warnOfUnused(user, warnings, "there is no client-certificate", keys);
    } else if (key == null) {
      throw user.wrong("client-key", "it is required with " + certificate);
    }
    return new AuthInfo(
        login(user, certificate != null, warnings), certificate, key, impersonation);
  }

  /** What is written in the kubeconfig wins over what would have to be fetched. */
  private static @Nullable Login login(
      Stanza user, boolean hasCertificate, Consumer<String> warnings) {
    Login written = written(user);
    Login exec = user.has("exec") ? ExecConfig.read(user.child("exec"), warnings) : null;
    Login oidc = user.has("auth-provider") ? OidcConfig.read(user.child("auth-provider")) : null;
    if (written != null || (hasCertificate && exec != null)) {
      warnOfUnused(
          user, warnings, "other credentials come first", List.of("exec", "auth-provider"));
      return written;
    }
    return exec != null ? exec : oidc;
  }

  private static @Nullable Login written(Stanza user) {
    user.refuseBoth("tokenFile", "username");
    String token = user.text("token");
    if (!token.isEmpty()) {
      String file = user.text("tokenFile");
      return new Login.Token(token, file.isEmpty() ? null : user.resolve(file));
    }
    if (user.has("tokenFile")) {
      return new Login.Token("", user.readableFile("tokenFile"));
    }
    return user.has("username") || user.has("password")
        ? new Login.Basic(user.required("username"), user.text("password"))
        : null;
  }

  private static void warnOfUnused(
      Stanza user, Consumer<String> warnings, String reason, List<String> fields) {
    fields.stream().filter(user::has).forEach(name -> warnings.accept(user.noEffect(name, reason)));
  }
}
