package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lets a test compare pages that were made in different seconds. */
public final class ContinueTokens {
  private static final Pattern FIELD = Pattern.compile("(?<=\"continue\":\")[^\"]+");

  /** After two hashes and a colon come two versions, the shape, and the time. */
  private static final String UP_TO_TIME = "^(.{32}:.{32})(.{16}).{16}";

  private ContinueTokens() {}

  /** The body with its token decoded, less the time at which that was issued. */
  public static String withoutTime(String body) {
    return without(UP_TO_TIME, body);
  }

  /** The same, less its versions too. */
  public static String withoutVersions(String body) {
    return without("^(.{32}:).{32}(.{16}).{16}", body);
  }

  private static String without(String parts, String body) {
    return FIELD
        .matcher(body)
        .replaceFirst(
            token -> {
              String text = new String(Base64.getUrlDecoder().decode(token.group()), UTF_8);
              return Matcher.quoteReplacement(text.replaceFirst(parts, "$1$2"));
            });
  }
}
