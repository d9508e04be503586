package dev.kubeskim.api;

import dev.kubeskim.auth.Action;
import dev.kubeskim.cache.Metadata;
import dev.kubeskim.json.Json;
import dev.kubeskim.selector.FieldSelector;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The objects that a path names, read as the apiserver reads it. What the path lacks is empty.
 *
 * @param watch whether the path has the old {@code /watch/} prefix
 */
record Target(
    String group,
    String version,
    String namespace,
    String plural,
    String name,
    String subresource,
    boolean watch) {

  private static final int MAX_SEGMENT_LENGTH = 512;

  /** The target of a path, or null if it is not a path to objects. */
  static @Nullable Target parse(String path) {
    List<String> parts = segments(path);
    String root = parts.isEmpty() ? "" : parts.get(0);
    int at = root.equals("api") ? 2 : root.equals("apis") ? 3 : parts.size();
    if (parts.size() <= at) {
      return null;
    }
    String group = at == 3 ? parts.get(1) : "";
    String version = parts.get(at - 1);
    boolean watch = parts.get(at).equals("watch") && parts.size() > at + 1;
    List<String> rest = parts.subList(watch ? at + 1 : at, parts.size());
    boolean inNamespace =
        rest.size() > 2
            && rest.get(0).equals("namespaces")
            && !rest.get(2).equals("status")
            && !rest.get(2).equals("finalize");
    String namespace = inNamespace ? rest.get(1) : "";
    rest = rest.subList(inNamespace ? 2 : 0, rest.size());
    return new Target(
        group,
        version,
        namespace,
        rest.get(0),
        rest.size() > 1 ? rest.get(1) : "",
        rest.size() > 2 ? rest.get(2) : "",
        watch);
  }

  private static List<String> segments(String path) {
    List<String> segments = new ArrayList<>();
    for (int start = 1; start < path.length(); ) {
      int slash = path.indexOf('/', start);
      int end = slash < 0 ? path.length() : slash;
      String segment = path.substring(start, end);
      if (isEncoded(segment)) {
        segment = Parameters.decode("path", segment.replace("+", "%2B"));
      }
      // An empty segment is usually an unset shell variable, and must not widen the request.
      if (!isSegment(segment)) {
        throw StatusException.badParameter("path", Json.cite(segment) + " cannot be a segment");
      }
      segments.add(segment);
      start = end + 1;
    }
    return segments;
  }

  private static boolean isEncoded(String segment) {
    for (int i = 0; i < segment.length(); i++) {
      if (segment.charAt(i) == '%' || segment.charAt(i) >= 0x80) {
        return true;
      }
    }
    return false;
  }

  private static boolean isSegment(String text) {
    return !text.isEmpty()
        && text.length() <= MAX_SEGMENT_LENGTH
        && !text.equals(".")
        && !text.equals("..")
        && text.indexOf('/') < 0
        && text.indexOf('%') < 0;
  }

  /** What the apiserver would ask its authorizer about a request for this target. */
  Action action(Verb verb, FieldSelector fields) {
    String object = name.isEmpty() ? selectedName(fields) : name;
    // The apiserver counts a Namespace object as lying in itself.
    String within = namespace.isEmpty() && plural.equals("namespaces") ? name : namespace;
    return new Action(verb.toString(), group, version, plural, subresource, within, object);
  }

  /** The apiserver sorts a selector's terms, so that of several names the least counts. */
  private static String selectedName(FieldSelector fields) {
    return fields.conditions().stream()
        .filter(FieldSelector.Equality.class::isInstance)
        .map(FieldSelector.Equality.class::cast)
        .filter(term -> !term.negated() && term.path().equals(Metadata.NAME))
        .map(FieldSelector.Equality::value)
        .min(String::compareTo)
        .filter(Target::isSegment)
        .orElse("");
  }
}
