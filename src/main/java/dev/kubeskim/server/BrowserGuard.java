package dev.kubeskim.server;

import dev.kubeskim.config.Settings;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.transport.Exchange;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.net.HostAndPort;
import jakarta.inject.Singleton;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Keeps web pages out when no token is needed. Any page can make a browser reach loopback: through
 * a name of its own that it points there, or over a WebSocket.
 */
@Singleton
record BrowserGuard(Settings settings) {
  private static final Pattern LOOPBACK =
      Pattern.compile("(?i)(?:localhost\\.?|127(?:\\.\\d{1,3}){3}|\\[?::1]?)");

  void check(Exchange exchange) {
    if (settings.authenticates()) {
      return;
    }
    if (settings.onLoopback() && !namesLoopback(exchange.request().authority())) {
      throw StatusException.forbidden(
          "without authentication the Host must be a loopback name, such as localhost");
    }
    String origin = exchange.header(HttpHeaders.ORIGIN);
    if (origin != null
        && exchange.wantsWebSocket()
        && !origin.endsWith("://" + exchange.header(HttpHeaders.HOST))) {
      throw StatusException.forbidden("a WebSocket from another Origin needs authentication");
    }
    if (settings.forwards() && isFromAnotherOrigin(exchange)) {
      throw StatusException.forbidden(
          "with skim.forward, a request from another Origin needs authentication");
    }
  }

  /** A browser names no Origin when it loads an image or follows a link, but says where from. */
  private static boolean isFromAnotherOrigin(Exchange exchange) {
    String origin = exchange.header(HttpHeaders.ORIGIN);
    String site = exchange.header("Sec-Fetch-Site");
    HostAndPort authority = exchange.request().authority();
    return (site != null && !site.equals("same-origin") && !site.equals("none"))
        || (origin != null && !origin.equals(exchange.request().scheme() + "://" + authority));
  }

  private static boolean namesLoopback(@Nullable HostAndPort authority) {
    return authority == null
        || authority.host().equals("127.0.0.1")
        || authority.host().equals("localhost")
        || LOOPBACK.matcher(authority.host()).matches();
  }
}
