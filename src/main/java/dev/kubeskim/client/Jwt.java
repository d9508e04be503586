package dev.kubeskim.client;

import dev.kubeskim.json.Json;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Reads a JSON Web Token, without verifying it. */
public final class Jwt {
  private Jwt() {}

  /** Null if the token is no JWT, or does not say. */
  public static @Nullable Instant expiry(String token) {
    String[] parts = token.split("\\.", -1);
    try {
      String claims = parts.length == 3 ? parts[1] : "";
      BigDecimal expiry = Json.parse(Base64.getUrlDecoder().decode(claims)).get("exp").number();
      return expiry == null ? null : Instant.ofEpochMilli((long) (expiry.doubleValue() * 1000));
    } catch (IllegalArgumentException notBase64) {
      return null;
    }
  }
}
