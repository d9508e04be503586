package dev.kubeskim.meta;

import dev.kubeskim.json.Json;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** A refusal, which reaches the client as a Kubernetes {@code Status}. */
public final class StatusException extends RuntimeException {
  private final int code;
  private final String reason;
  private final Map<String, Object> details;

  private StatusException(int code, String reason, String message, Map<String, Object> details) {
    super(message, null, false, false);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }

  public StatusException(int code, String reason, String message) {
    this(code, reason, message, Map.of());
  }

  public static StatusException badRequest(String message) {
    return new StatusException(400, "BadRequest", message);
  }

  public static StatusException badParameter(String name, @Nullable String problem) {
    return badRequest("invalid " + name + ": " + problem);
  }

  public static StatusException forbidden(String message) {
    return new StatusException(403, "Forbidden", message);
  }

  /** Not 404, which clients would take to mean "deleted". */
  public static StatusException notCached(String message) {
    return forbidden(
        message
            + "; with skim.forward, a read that has none of kube-skim's own parameters goes to the apiserver");
  }

  public static StatusException methodNotAllowed(String message) {
    return new StatusException(405, "MethodNotAllowed", message);
  }

  public static StatusException notFound(String message) {
    return new StatusException(404, "NotFound", message);
  }

  public static StatusException noSuchPath(String why) {
    return notFound("the server could not find the requested resource: " + why);
  }

  public static StatusException noSuchObject(ResourceType type, String name, String note) {
    String message = type.qualifiedName() + " " + Json.cite(name) + " not found" + note;
    String group = type.group().isEmpty() ? null : type.group();
    return new StatusException(
        404, "NotFound", message, Json.object("name", name, "group", group, "kind", type.plural()));
  }

  public static StatusException expired(String message) {
    return new StatusException(410, "Expired", message);
  }

  /** The apiserver's answer to list options that contradict each other. */
  public static StatusException invalidOptions(String field, String causeType, String problem) {
    var causes = List.of(Json.object("reason", causeType, "message", problem, "field", field));
    var details = Json.object("group", "meta.k8s.io", "kind", "ListOptions", "causes", causes);
    String message = "ListOptions.meta.k8s.io \"\" is invalid: " + field + ": " + problem;
    return new StatusException(422, "Invalid", message, details);
  }

  public static StatusException overLimit(String message) {
    return new StatusException(429, "TooManyRequests", message, Map.of("retryAfterSeconds", 1));
  }

  /** A 503 on which clients do not wait and try again. */
  public static StatusException unavailable(String message) {
    return new StatusException(503, "ServiceUnavailable", message);
  }

  public static StatusException notYet(String message) {
    return new StatusException(503, "ServiceUnavailable", message, Map.of("retryAfterSeconds", 1));
  }

  /** The apiserver's answer, whose cause client-go looks for. */
  public static StatusException versionTooLarge(long wanted, long current) {
    Map<String, Object> cause =
        Json.object("reason", "ResourceVersionTooLarge", "message", "Too large resource version");
    var details = Json.object("causes", List.of(cause), "retryAfterSeconds", 1);
    String message = "Timeout: Too large resource version: " + wanted + ", current: " + current;
    return new StatusException(504, "Timeout", message, details);
  }

  /** The failure as a refusal. Any other kind is a bug of ours, and is logged. */
  public static StatusException of(Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    if (cause instanceof StatusException refusal) {
      return refusal;
    }
    if (cause instanceof CancellationException) {
      return new StatusException(499, "Canceled", "the client has gone");
    }
    Logger.getLogger(StatusException.class).error("internal error in a request", cause);
    return new StatusException(500, "InternalError", "internal error; see kube-skim's log");
  }

  public int code() {
    return code;
  }

  /** Whether the client is asked to try again in a second. */
  public boolean isRetriable() {
    return details.containsKey("retryAfterSeconds");
  }

  public byte[] toJson() {
    Map<String, Object> status = Json.object("kind", "Status", "apiVersion", "v1");
    status.putAll(Json.object("metadata", Map.of(), "status", "Failure", "message", getMessage()));
    status.putAll(Json.object("reason", reason, "details", details.isEmpty() ? null : details));
    status.put("code", code);
    return Json.encode(status);
  }
}
