package dev.kubeskim.transport;

import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpVersion;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** Has a client with a lasting connection make a new one, which may reach another replica. */
public final class Parting {
  private static final String JAVA = "Java-http-client/";

  /** Before 17.0.17, 21.0.8 and 25, a GOAWAY fails the requests of Java's client (JDK-8335181). */
  private static final Pattern TAKES_GOAWAY =
      Pattern.compile("(17\\.0\\.(1[7-9]|[2-9]\\d)|21\\.0\\.([89]|\\d\\d)|(2[5-9]|[3-9]\\d)\\.).*");

  private Parting() {}

  public static void afterResponse(Exchange exchange) {
    HttpConnection connection = exchange.request().connection();
    if (exchange.request().version() == HttpVersion.HTTP_1_1) {
      if (!exchange.response().headWritten()) {
        exchange.setHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
      }
      exchange.alsoOnEnd(connection::close);
    } else if (exchange.isHttp2()) {
      String agent = String.valueOf(exchange.header(HttpHeaders.USER_AGENT));
      if (!agent.startsWith(JAVA)) {
        // Vert.x's usual limit of 30 s would break off the other watches of the connection.
        exchange.alsoOnEnd(() -> connection.shutdown(Integer.MAX_VALUE, TimeUnit.SECONDS));
      } else if (TAKES_GOAWAY.matcher(agent.substring(JAVA.length())).matches()) {
        // Java's client may lose a response if the connection then closes too.
        exchange.alsoOnEnd(() -> connection.goAway(0));
      }
    }
  }
}
