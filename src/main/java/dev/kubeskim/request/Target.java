package dev.kubeskim.request;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Json;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import io.vertx.core.http.HttpMethod;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A request as the apiserver would read it. What is forwarded is written anew from this, so it
 * cannot mean one thing here and another there.
 *
 * @param segments decoded, and perhaps empty
 * @param resource null for a path that names no objects
 * @param query as it came, or empty
 * @param ownParameter one that only kube-skim knows, if the request has any
 * @param isLasting whether the answer may go on for good, as a watch's or a followed log's does
 */
public record Target(
    HttpMethod method,
    List<String> segments,
    @Nullable ResourcePath resource,
    Verb verb,
    String query,
    @Nullable String ownParameter,
    boolean isLasting,
    boolean isDryRun) {

  private static final Set<String> TUNNELS = Set.of("exec", "attach", "portforward", "proxy");

  /** Reads it, or throws a {@link StatusException} if it must not be sent anywhere. */
  static Target of(HttpMethod method, String path, String query, QueryParameters parameters) {
    boolean reads = method.equals(HttpMethod.GET) || method.equals(HttpMethod.HEAD);
    // The apiserver decodes first and splits then, so to it %2F is a slash.
    String decoded = QueryParameters.decode("path", path.replace("+", "%2B"));
    List<String> segments = decoded.isEmpty() ? List.of() : split(decoded.substring(1));
    for (String segment : segments) {
      // A gateway in front of the apiserver might resolve dots, or decode a second time.
      if (!ResourcePath.isSegment(segment) && !segment.isEmpty()) {
        throw StatusException.badParameter("path", Json.cite(segment) + " cannot be a segment");
      }
    }
    ResourcePath resource = ResourcePath.of(segments);
    Verb verb = reads ? readVerb(resource, parameters) : writeVerb(method, resource);
    boolean follows =
        resource != null && resource.subresource().equals("log") && parameters.isOn("follow");
    return new Target(
        method,
        segments,
        resource,
        verb,
        query,
        parameters.ownParameter(),
        verb == Verb.WATCH || follows,
        parameters.isOn("dryRun"));
  }

  /** Slashes at the end count for nothing. */
  @SuppressWarnings("StringSplitter")
  private static List<String> split(String path) {
    return path.isEmpty() ? List.of() : List.of(path.split("/"));
  }

  static Verb readVerb(@Nullable ResourcePath path, QueryParameters parameters) {
    if (path == null || !(path.name().isEmpty() || path.watch())) {
      return Verb.GET;
    }
    return path.watch() || parameters.isOn("watch") ? Verb.WATCH : Verb.LIST;
  }

  private static Verb writeVerb(HttpMethod method, @Nullable ResourcePath path) {
    if (path == null) {
      return Verb.OTHER;
    }
    return switch (method.name()) {
      case "POST" -> Verb.CREATE;
      case "PUT" -> Verb.UPDATE;
      case "PATCH" -> Verb.PATCH;
      case "DELETE" -> path.name().isEmpty() ? Verb.DELETECOLLECTION : Verb.DELETE;
      default -> Verb.OTHER;
    };
  }

  /** What it names, and what it would if a gateway before the apiserver merged its slashes. */
  public List<ResourcePath> readings() {
    ResourcePath merged =
        segments.contains("")
            ? ResourcePath.of(segments.stream().filter(each -> !each.isEmpty()).toList())
            : null;
    return Stream.concat(Stream.ofNullable(resource), Stream.ofNullable(merged)).toList();
  }

  /** Whether it leads past the apiserver, into a container or to a node, Pod or Service. */
  public boolean isTunnel() {
    return (resource != null && isTunnel(resource))
        || (segments.contains("") && readings().stream().anyMatch(Target::isTunnel));
  }

  private static boolean isTunnel(ResourcePath path) {
    return TUNNELS.contains(path.subresource()) || path.resource().equals("proxy");
  }

  /** The path and the query, with nothing in them that could end a request's first line. */
  public String uri() {
    String path = escape(("/" + String.join("/", segments)).getBytes(UTF_8), Target::isPlainInPath);
    return query.isEmpty()
        ? path
        : path + "?" + escape(query.getBytes(ISO_8859_1), c -> c > ' ' && c <= '~' && c != '#');
  }

  private static boolean isPlainInPath(int c) {
    return (c < 0x80 && Character.isLetterOrDigit(c)) || "/-._~:@".indexOf(c) >= 0;
  }

  private static String escape(byte[] bytes, IntPredicate isPlain) {
    StringBuilder text = new StringBuilder(bytes.length);
    for (byte each : bytes) {
      if (isPlain.test(each & 0xff)) {
        text.append((char) each);
      } else {
        HexFormat.of().withUpperCase().toHexDigits(text.append('%'), each);
      }
    }
    return text.toString();
  }
}
