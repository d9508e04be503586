package dev.kubeskim.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.HexFormat.fromHexDigitsToLong;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.Reach;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Query;
import java.util.Base64;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a later page begins, in terms that any replica understands. A caller can make one up, so
 * nothing in it chooses the resource or the namespace. Those come from the request.
 *
 * @param version the version that the first page reported
 * @param reached the highest version of its stores; the same, unless it merged several
 * @param checksum the {@link Reach#checksum} of what the first page was read from
 * @param issuedAt in seconds since the epoch. It only says whether to look for its issuer.
 * @param asOf what {@code now} stands for on every page, in milliseconds since the epoch; zero if
 *     the selector does not have it
 * @param after the last key of the page before
 */
public record ContinueToken(
    long version, long reached, long checksum, long issuedAt, long asOf, ObjectKey after) {
  /**
   * Earlier releases wrote a random id in the checksum's place, and no version or shape. So during
   * an upgrade each release answers the other's tokens with 410, on which clients list again.
   */
  private static final Pattern FORM =
      Pattern.compile(
          "(?<checksum>[0-9a-f]{16})(?<query>[0-9a-f]{16})"
              + "(:(?<version>[0-7][0-9a-f]{15})(?<reached>[0-7][0-9a-f]{15})"
              + "(?<shape>[0-9a-f]{16})(?<issuedAt>[0-7][0-9a-f]{15})"
              + "(:(?<asOf>[0-7][0-9a-f]{15}))?)?"
              + "(?<namespace>[^/:]*)/(?<name>.+)",
          Pattern.DOTALL);

  String encode(ResourceScope scope, Query query) {
    HexFormat hex = HexFormat.of();
    String token =
        (hex.toHexDigits(checksum) + hex.toHexDigits(hash(scope, query)))
            + (":" + hex.toHexDigits(version) + hex.toHexDigits(reached))
            + (hex.toHexDigits(scope.shape().digest()) + hex.toHexDigits(issuedAt))
            + (asOf == 0 ? "" : ":" + hex.toHexDigits(asOf))
            + (after.namespace() + "/" + after.name());
    return Base64.getUrlEncoder().withoutPadding().encodeToString(token.getBytes(UTF_8));
  }

  /** Reads a token, or refuses one that is not for this query on a cache of this shape. */
  public static ContinueToken parse(String token, ResourceScope scope, Query query, Peers peers) {
    Matcher parts = FORM.matcher(decode(token));
    if (!parts.matches()) {
      throw StatusException.badParameter("continue", "it is not a token of kube-skim's");
    }
    if (fromHexDigitsToLong(parts.group("query")) != hash(scope, query)) {
      throw StatusException.badParameter("continue", "the token belongs to another query");
    }
    if (parts.group("version") == null) {
      throw StatusException.expired(
          "the continue token is from an earlier release of kube-skim: list again without it");
    }
    long version = fromHexDigitsToLong(parts.group("version"));
    long issuedAt = fromHexDigitsToLong(parts.group("issuedAt"));
    if (fromHexDigitsToLong(parts.group("shape")) != scope.shape().digest()) {
      if (peers.mayHaveOtherShape(scope, version, issuedAt)) {
        throw StatusException.notYet(
            "the continue token is from a replica with other trimming or scope: ask again, to reach it");
      }
      boolean optional = scope.resource().spec().optionalNamespaces();
      throw StatusException.expired(
          "the continue token is from a cache with other trimming or scope%s: list again without it"
              .formatted(optional ? ", as when an optional namespace comes or goes" : ""));
    }
    return new ContinueToken(
        version,
        fromHexDigitsToLong(parts.group("reached")),
        fromHexDigitsToLong(parts.group("checksum")),
        issuedAt,
        fromHexDigitsToLong(requireNonNullElse(parts.group("asOf"), "0")),
        new ObjectKey(parts.group("namespace"), parts.group("name")));
  }

  /** Whether a client has this token from a kube-skim, of any release. */
  public static boolean isOurs(String token) {
    return FORM.matcher(decode(token)).matches();
  }

  private static String decode(String token) {
    try {
      return new String(Base64.getUrlDecoder().decode(token), UTF_8);
    } catch (IllegalArgumentException e) {
      return "";
    }
  }

  /** A filter's text must be the same in every process, which that of {@code Set.copyOf} is not. */
  private static long hash(ResourceScope scope, Query query) {
    // Not the name in the settings, which a reload may spell another way.
    String resource = requireNonNull(scope.resource().type()).qualifiedName();
    return Fingerprint.of((resource + " " + query.filter()).getBytes(UTF_8));
  }
}
