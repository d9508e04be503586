package dev.kubeskim.kubeconfig;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The {@code oidc} auth provider, which is the only one that kubectl still has.
 *
 * @param file the kubeconfig that has these tokens, and that gets the next ones
 */
public record OidcConfig(
    Url issuer,
    @Nullable Pem authority,
    String clientId,
    String clientSecret,
    String idToken,
    String refreshToken,
    Path file)
    implements Login {
  static OidcConfig read(Stanza provider) {
    if (!provider.required("name").equals("oidc")) {
      throw provider.wrong(
          "name", "only oidc is supported; use your cloud's exec plugin, as kubectl must");
    }
    Stanza config = provider.child("config");
    Url issuer = Url.parse(config.required("idp-issuer-url"));
    if (issuer == null) {
      throw config.wrong("idp-issuer-url", "it is not a URL");
    }
    return new OidcConfig(
        issuer,
        config.pem("idp-certificate-authority"),
        config.required("client-id"),
        config.text("client-secret"),
        config.text("id-token"),
        config.text("refresh-token"),
        provider.file());
  }

  public OidcConfig withTokens(String newIdToken, String newRefreshToken) {
    return new OidcConfig(
        issuer, authority, clientId, clientSecret, newIdToken, newRefreshToken, file);
  }

  @Override
  public String toString() {
    return "auth-provider oidc at " + issuer;
  }
}
