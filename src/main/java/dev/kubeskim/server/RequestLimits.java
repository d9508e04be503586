package dev.kubeskim.server;

import dev.kubeskim.meta.StatusException;
import dev.kubeskim.transport.Exchange;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What is refused for its size or headers alone. */
final class RequestLimits {
  private static final int MAX_URL_BYTES = 32 << 10;
  private static final int MAX_HEADER_BYTES = 32 << 10;
  private static final int MAX_BODY_BYTES = 1 << 10;
  private static final String IMPERSONATE = "Impersonate-";

  private RequestLimits() {}

  static void checkUrlAndHeaders(Exchange exchange) {
    if (exchange.request().uri().length() > MAX_URL_BYTES) {
      throw tooLarge(414, "the URL", MAX_URL_BYTES);
    }
    long headerBytes = 0;
    for (Map.Entry<String, String> header : exchange.request().headers()) {
      headerBytes += header.getKey().length() + header.getValue().length();
      if (header.getKey().regionMatches(true, 0, IMPERSONATE, 0, IMPERSONATE.length())) {
        throw StatusException.badRequest("kube-skim does not take Impersonate-* headers");
      }
    }
    if (headerBytes > MAX_HEADER_BYTES) {
      throw tooLarge(431, "the size of the headers", MAX_HEADER_BYTES);
    }
  }

  /** The refusal for a read that brings more of a body than is worth discarding. */
  static @Nullable StatusException refusalOfBody(Exchange exchange) {
    if (!exchange.request().method().equals(HttpMethod.GET) && !exchange.isHead()) {
      return null;
    }
    String length = exchange.header(HttpHeaders.CONTENT_LENGTH);
    boolean tooLong =
        exchange.header(HttpHeaders.TRANSFER_ENCODING) != null
            || (length != null && Long.parseLong(length) > MAX_BODY_BYTES);
    return tooLong ? tooLarge(413, "the request's body", MAX_BODY_BYTES) : null;
  }

  private static StatusException tooLarge(int code, String what, int limit) {
    return new StatusException(
        code, "RequestEntityTooLarge", what + " is over the limit of " + limit + " bytes");
  }
}
