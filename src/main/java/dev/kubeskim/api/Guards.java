package dev.kubeskim.api;

import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import java.util.Map;
import java.util.regex.Pattern;

/** What is refused on sight, before anything is asked of the apiserver or the cache. */
final class Guards {
  private static final int MAX_URL_BYTES = 32 << 10;
  private static final int MAX_HEADER_BYTES = 32 << 10;
  private static final int MAX_BODY_BYTES = 1 << 10;
  private static final String IMPERSONATE = "Impersonate-";
  private static final Pattern LOOPBACK =
      Pattern.compile("(?i)(?:localhost\\.?|127(?:\\.\\d{1,3}){3}|\\[?::1]?)");

  private final boolean authenticated;
  private final boolean onLoopback;

  Guards(boolean authenticated, boolean onLoopback) {
    this.authenticated = authenticated;
    this.onLoopback = onLoopback;
  }

  void check(Exchange exchange) {
    HttpServerRequest request = exchange.request();
    if (request.uri().length() > MAX_URL_BYTES) {
      throw tooLarge(414, "the URL", MAX_URL_BYTES);
    }
    long headerBytes = 0;
    for (Map.Entry<String, String> header : request.headers()) {
      headerBytes += header.getKey().length() + header.getValue().length();
      if (header.getKey().regionMatches(true, 0, IMPERSONATE, 0, IMPERSONATE.length())) {
        throw StatusException.badRequest("kube-skim does not take Impersonate-* headers");
      }
    }
    if (headerBytes > MAX_HEADER_BYTES) {
      throw tooLarge(431, "the size of the headers", MAX_HEADER_BYTES);
    }
    if (!authenticated) {
      checkNotFromAWebPage(exchange);
    }
  }

  /** Refuses a write, and a read that brings more of a body than is worth discarding. */
  static void checkIsRead(Exchange exchange) {
    if (!exchange.request().method().equals(HttpMethod.GET) && !exchange.isHead()) {
      exchange.setHeader("Allow", "GET, HEAD");
      throw new StatusException(
          405, "MethodNotAllowed", "kube-skim is read-only: send writes to the apiserver");
    }
    String length = exchange.header(HttpHeaders.CONTENT_LENGTH);
    if (exchange.header(HttpHeaders.TRANSFER_ENCODING) != null
        || (length != null && Long.parseLong(length) > MAX_BODY_BYTES)) {
      throw tooLarge(413, "the request's body", MAX_BODY_BYTES);
    }
  }

  /** A browser reaches loopback for any page: by a rebound name, or over a WebSocket. */
  private void checkNotFromAWebPage(Exchange exchange) {
    if (onLoopback && !namesLoopback(exchange)) {
      throw StatusException.forbidden(
          "without authentication the Host must be a loopback name, such as localhost");
    }
    String origin = exchange.header(HttpHeaders.ORIGIN);
    if (origin != null
        && exchange.wantsWebSocket()
        && !origin.endsWith("://" + exchange.header(HttpHeaders.HOST))) {
      throw StatusException.forbidden("a WebSocket from another Origin needs authentication");
    }
  }

  private static boolean namesLoopback(Exchange exchange) {
    HostAndPort authority = exchange.request().authority();
    return authority == null
        || authority.host().equals("127.0.0.1")
        || authority.host().equals("localhost")
        || LOOPBACK.matcher(authority.host()).matches();
  }

  private static StatusException tooLarge(int code, String what, int limit) {
    return new StatusException(
        code, "RequestEntityTooLarge", what + " is over the limit of " + limit + " bytes");
  }
}
