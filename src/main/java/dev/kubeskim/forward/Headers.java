package dev.kubeskim.forward;

import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpHeaders;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The headers that pass, in each direction. Any other might ask for trust that is not meant. */
final class Headers {
  private static final List<CharSequence> OF_REQUESTS =
      names(
          """
          Accept Accept-Encoding Audit-ID Authorization Content-Encoding Content-Type
          If-Modified-Since If-None-Match Kubectl-Command Kubectl-Session Traceparent Tracestate
          User-Agent""");

  /** The last three come only from a kube-skim that the kubeconfig names as its server. */
  private static final List<CharSequence> OF_RESPONSES =
      names(
          """
          Audit-ID Cache-Control Content-Encoding Content-Length Content-Type Date ETag Expires
          Last-Modified Location Retry-After Vary Warning WWW-Authenticate
          X-Kubernetes-PF-FlowSchema-UID X-Kubernetes-PF-PriorityLevel-UID
          Skim-Scope Skim-Staleness Skim-Trimmed""");

  private static final CharSequence SOURCE = HttpHeaders.createOptimized("Skim-Source");
  private static final CharSequence APISERVER = HttpHeaders.createOptimized("apiserver");

  private Headers() {}

  private static List<CharSequence> names(String text) {
    return Stream.of(text.split("\\s", -1)).map(HttpHeaders::createOptimized).toList();
  }

  static void passRequest(MultiMap from, MultiMap to) {
    pass(OF_REQUESTS, from, to);
  }

  static void passResponse(MultiMap from, MultiMap to) {
    pass(OF_RESPONSES, from, to);
    if (!from.contains("Skim-Staleness")) {
      to.set(SOURCE, APISERVER);
    }
  }

  private static void pass(List<CharSequence> names, MultiMap from, MultiMap to) {
    for (CharSequence name : names) {
      if (from.contains(name)) {
        // Our own warnings stand beside the apiserver's.
        if (!name.toString().equals("Warning")) {
          to.remove(name);
        }
        from.getAll(name).forEach(value -> to.add(name, value));
      }
    }
  }

  /** Has the answer come as plain JSON, which we can read, if the client takes that too. */
  static void preferJson(MultiMap request) {
    String json =
        request.getAll(HttpHeaders.ACCEPT).stream()
            .flatMap(list -> Stream.of(list.split(",", -1)))
            .map(String::strip)
            .filter(
                type -> isJson(type) || type.startsWith("*/*") || type.startsWith("application/*"))
            .collect(Collectors.joining(","));
    if (!json.isEmpty()) {
      request.set(HttpHeaders.ACCEPT, json);
    }
    request.remove(HttpHeaders.ACCEPT_ENCODING);
  }

  static boolean isJson(@Nullable String mediaType) {
    return mediaType != null && mediaType.toLowerCase(Locale.ROOT).startsWith("application/json");
  }
}
