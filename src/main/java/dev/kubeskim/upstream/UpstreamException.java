package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.kubeskim.client.RequestFailure;
import dev.kubeskim.json.JsonValue;
import java.math.BigDecimal;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A call to the apiserver did not give what was asked for. The message is one line. It is unchecked
 * because it travels through futures.
 */
public final class UpstreamException extends RuntimeException {
  /** In place of an HTTP status: the connection broke or stalled, or the reply made no sense. */
  static final int BROKEN = 0;

  /** In place of an HTTP status: the settings do not fit what the apiserver has. */
  static final int WRONG_SETTINGS = 422;

  /** In place of an HTTP status: the upstream has not reached the store's version. */
  static final int BEHIND = 1;

  /** In place of an HTTP status: the upstream's history is not the one that the store followed. */
  static final int RESTORED = 2;

  /** In place of an HTTP status: it cannot be told whether it is. */
  static final int UNSURE = 3;

  /** In place of an HTTP status: the reply is of another shape than the objects that we have. */
  static final int OTHER_SHAPE = 4;

  private static final long MAX_RETRY_SECONDS = 120;

  private final int code;
  private final Duration retryAfter;
  private final boolean lasting;

  UpstreamException(int code, String message) {
    this(code, message, Duration.ZERO, isLasting(code));
  }

  private UpstreamException(int code, String message, Duration retryAfter, boolean lasting) {
    super(message.replaceAll("\\p{Cntrl}", " "));
    this.code = code;
    this.retryAfter = retryAfter;
    this.lasting = lasting;
  }

  /** A redirect is lasting too: it is not followed, and usually leads to a login page. */
  private static boolean isLasting(int code) {
    return code >= 300 && code < 500 && code != 404 && code != 410 && code != 429;
  }

  /** A reply that makes no sense, and that will be the same the next time. */
  static UpstreamException lasting(String message) {
    return new UpstreamException(BROKEN, message, Duration.ZERO, true);
  }

  static UpstreamException restored(String evidence) {
    return restored(evidence, "");
  }

  static UpstreamException restored(String evidence, String otherCause) {
    return new UpstreamException(RESTORED, evidence + ", as after a restore of etcd" + otherCause);
  }

  static UpstreamException unsure(String why) {
    return new UpstreamException(UNSURE, "a restore of etcd cannot be ruled out: " + why);
  }

  /** From the apiserver's {@code Status}, which may be missing, and its Retry-After header. */
  static UpstreamException refused(
      String phase, int code, JsonValue status, @Nullable String retryAfter) {
    return refused(phase, "the apiserver", code, status, retryAfter);
  }

  /** The same from the server that has this name. */
  static UpstreamException refused(
      String phase, String server, int code, JsonValue status, @Nullable String retryAfter) {
    JsonValue inBody = status.get("details").get("retryAfterSeconds");
    BigDecimal seconds = retryAfter != null ? JsonValue.number(retryAfter) : inBody.number();
    long wait = seconds == null ? 0 : Math.min((long) seconds.doubleValue(), MAX_RETRY_SECONDS);
    String message = status.get("message").text();
    String detail = message.isEmpty() ? "" : ": %.500s".formatted(message);
    String text = phase + ": " + server + " answered " + code + detail;
    return new UpstreamException(code, text, Duration.ofSeconds(wait), isLasting(code));
  }

  static UpstreamException broken(String phase, Throwable failure) {
    if (failure instanceof JsonProcessingException) {
      // A parser's message quotes the reply, and no object's values may reach logs or status.
      return new UpstreamException(
          BROKEN, phase + ": the reply is cut short, too large or not JSON");
    }
    RequestFailure cause = RequestFailure.of(failure);
    boolean lasting = cause.kind() == RequestFailure.Kind.LASTING;
    return new UpstreamException(BROKEN, phase + ": " + cause.message(), Duration.ZERO, lasting);
  }

  int code() {
    return code;
  }

  Duration retryAfter() {
    return retryAfter;
  }

  /** Whether waiting alone is likely to mend it. */
  boolean isTransient() {
    return !lasting;
  }

  /** Whether the apiserver did not answer, or said that it cannot now. */
  boolean isOutage() {
    return !lasting && (code == BROKEN || code == 429 || code >= 500);
  }

  /** Whether a read at an exact version failed since that is compacted, or is not supported. */
  boolean isVersionUnavailable() {
    return code == 410 || code == 400 || code == 422 || code == 501;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
