package dev.kubeskim.client;

import dev.kubeskim.kubeconfig.Pem;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a login gives.
 *
 * @param authorization the header's value, or empty
 * @param expiry null for one that was read from files, and so has no known end
 */
record Credential(
    String authorization, @Nullable Pem certificate, @Nullable Pem key, @Nullable Instant expiry) {
  static final Credential NONE = new Credential("", null, null, null);

  /** The HTTP client would refuse such a token too, but would quote it. */
  static String bearer(Object source, String token) {
    if (token.chars().anyMatch(Character::isISOControl)) {
      throw new CredentialException(source, "the token has a line break or a control character");
    }
    return token.isEmpty() ? "" : "Bearer " + token;
  }

  @Override
  public String toString() {
    return "credential";
  }
}
