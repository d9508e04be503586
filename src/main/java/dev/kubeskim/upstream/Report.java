package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.ChainHeader;
import dev.kubeskim.cache.ChainPhrases;
import dev.kubeskim.cache.UpstreamShape;
import io.fabric8.kubernetes.client.http.HttpHeaders;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What another kube-skim says of its cache, in the headers of one reply.
 *
 * @param staleness rounded up
 * @param doubt why it is stale, or empty if it is not
 * @param version zero if it does not tell, as earlier releases do not
 * @param content see {@link ChainHeader#content}
 */
public record Report(
    UpstreamShape shape, Duration staleness, String doubt, long version, long content) {
  private static final String STALE = ChainPhrases.STALE;
  private static final int MAX_DOUBT_LENGTH = 400;

  /** Null for an apiserver's reply. Nonsense is an {@link IllegalArgumentException}. */
  static @Nullable Report of(HttpHeaders reply, CachedResource resource) {
    String seconds = reply.header("Skim-Staleness");
    if (seconds == null) {
      return null;
    }
    if (!seconds.matches("\\d{1,9}")) {
      throw new IllegalArgumentException("the reply's Skim-Staleness is no number of seconds");
    }
    String trimmed = requireNonNullElse(reply.header("Skim-Trimmed"), "");
    String scope = requireNonNullElse(reply.header("Skim-Scope"), "");
    String text = reply.header(ChainHeader.NAME);
    ChainHeader told =
        text == null
            ? new ChainHeader(UpstreamShape.untold(trimmed, scope), 0, 0)
            : ChainHeader.parse(trimmed, scope, text);
    return new Report(
        resource.shared(told.shape()),
        Duration.ofSeconds(Long.parseLong(seconds) + 1),
        doubt(reply.headers("Warning")),
        told.version(),
        told.content());
  }

  private static String doubt(List<String> warnings) {
    for (String warning : warnings) {
      int at = warning.indexOf(STALE);
      if (at >= 0) {
        String reason = warning.substring(at + STALE.length()).replaceAll("\\\\(.)|\"$", "$1");
        return "the upstream is stale: "
            + reason.substring(0, Math.min(reason.length(), MAX_DOUBT_LENGTH));
      }
    }
    return "";
  }

  /** A number that two replies at different versions share only if their caches were equal. */
  long markAt(long replied) {
    return version == replied ? content : replied;
  }
}
