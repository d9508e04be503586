package dev.kubeskim.client;

import static java.util.Objects.requireNonNullElse;

import io.netty.handler.proxy.ProxyConnectException;
import io.netty.handler.ssl.NotSslRecordException;
import io.vertx.core.http.HttpClosedException;
import io.vertx.core.http.StreamResetException;
import java.nio.channels.ClosedChannelException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** Why a request got no response, in one line that has the root cause and no secret. */
public record RequestFailure(Kind kind, String message) {
  /** What another try can be expected to give. */
  public enum Kind {
    /** The same, until somebody mends the credentials, a certificate or the proxy's rules. */
    LASTING,
    /** A connection was lost under the request, so a new one may work at once. */
    RESET,
    /** The server is down, slow or out of reach. */
    UNREACHABLE
  }

  private static final int MAX_CAUSES = 16;
  private static final Pattern PROXY_REFUSAL =
      Pattern.compile("status: (40[0-7]|FORBIDDEN)|authStatus|authMethod");
  private static final Pattern TLS_REFUSAL =
      Pattern.compile("Received fatal alert: (?!internal_error)");
  private static final Pattern LOST = Pattern.compile("Connection reset|Broken pipe|Pool closed");

  public static RequestFailure of(Throwable failure) {
    List<Throwable> causes =
        Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
            .limit(MAX_CAUSES)
            .dropWhile(
                cause ->
                    (cause instanceof ExecutionException || cause instanceof CompletionException)
                        && cause.getCause() != null)
            .toList();
    Throwable root = causes.get(causes.size() - 1);
    for (Throwable cause : causes) {
      String text = describe(cause);
      if (cause instanceof CredentialException) {
        return new RequestFailure(Kind.LASTING, text);
      } else if (cause instanceof CertificateException) {
        String why =
            root instanceof CertificateExpiredException ? "it has expired" : describe(root);
        return new RequestFailure(Kind.LASTING, "the server's certificate is not trusted: " + why);
      } else if (cause instanceof NotSslRecordException) {
        return new RequestFailure(Kind.LASTING, "the server does not speak TLS");
      } else if (cause instanceof SSLException && TLS_REFUSAL.matcher(text).lookingAt()) {
        return new RequestFailure(Kind.LASTING, "the server refused the TLS handshake: " + text);
      } else if (cause instanceof ProxyConnectException) {
        Kind kind = PROXY_REFUSAL.matcher(text).find() ? Kind.LASTING : Kind.UNREACHABLE;
        return new RequestFailure(kind, "the proxy did not connect: " + text);
      }
    }
    Throwable first = causes.get(0);
    String message =
        first instanceof TimeoutException
            ? "no answer in time"
            : first instanceof SSLException
                ? "the TLS connection failed: " + describe(root)
                : describe(first);
    boolean lost = causes.stream().anyMatch(RequestFailure::isLostConnection);
    return new RequestFailure(lost ? Kind.RESET : Kind.UNREACHABLE, message);
  }

  private static boolean isLostConnection(Throwable cause) {
    return cause instanceof HttpClosedException
        || cause instanceof StreamResetException
        || cause instanceof ClosedChannelException
        || LOST.matcher(describe(cause)).find();
  }

  private static String describe(Throwable cause) {
    return cause instanceof ClosedChannelException
        ? "the connection was closed"
        : requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
  }
}
