package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.kubeskim.json.JsonValue;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A call to the apiserver did not give what was asked for. The message is one line. */
public final class UpstreamException extends Exception {
  /** In place of an HTTP status: the connection broke or stalled, or the reply made no sense. */
  static final int BROKEN = 0;

  /** In place of an HTTP status: the settings do not fit what the apiserver has. */
  static final int WRONG_SETTINGS = 422;

  private static final long MAX_RETRY_SECONDS = 120;

  private final int code;
  private final Duration retryAfter;

  UpstreamException(int code, String message) {
    this(code, message, Duration.ZERO);
  }

  private UpstreamException(int code, String message, Duration retryAfter) {
    super(message.replaceAll("\\p{Cntrl}", " "));
    this.code = code;
    this.retryAfter = retryAfter;
  }

  /** From the apiserver's {@code Status}, which may be missing, and its Retry-After header. */
  static UpstreamException refused(
      String phase, int code, JsonValue status, @Nullable String retryAfter) {
    JsonValue inBody = status.get("details").get("retryAfterSeconds");
    BigDecimal seconds = retryAfter != null ? JsonValue.number(retryAfter) : inBody.number();
    long wait = seconds == null ? 0 : Math.min((long) seconds.doubleValue(), MAX_RETRY_SECONDS);
    String message = status.get("message").text();
    String detail = message.isEmpty() ? "" : ": %.500s".formatted(message);
    String text = phase + ": the apiserver answered " + code + detail;
    return new UpstreamException(code, text, Duration.ofSeconds(wait));
  }

  static UpstreamException broken(String phase, Throwable failure) {
    Throwable cause = failure;
    while ((cause instanceof ExecutionException || cause instanceof CompletionException)
        && cause.getCause() != null) {
      cause = cause.getCause();
    }
    // A parser's message quotes the reply, and no object's values may reach logs or status.
    String what =
        cause instanceof JsonProcessingException
            ? "the reply is cut short, too large or not JSON"
            : cause instanceof TimeoutException
                ? "no answer in time"
                : requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
    return new UpstreamException(BROKEN, phase + ": " + what);
  }

  int code() {
    return code;
  }

  Duration retryAfter() {
    return retryAfter;
  }

  /** Whether waiting alone is likely to mend it. */
  boolean isTransient() {
    return code < 400 || code == 404 || code == 410 || code == 429 || code >= 500;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
