package dev.kubeskim.request;

import dev.kubeskim.json.Json;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.StatusException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The objects that a path names, read as the apiserver reads it. What the path lacks is empty.
 *
 * @param watch whether the path has the old {@code /watch/} prefix
 */
public record ResourcePath(
    String group,
    String version,
    String namespace,
    String resource,
    String name,
    String subresource,
    boolean watch) {

  /** For every part but the name, whose length Kubernetes does not limit for all resources. */
  private static final int MAX_PART_LENGTH = 512;

  /** Null if it is not a path to objects. */
  static @Nullable ResourcePath of(List<String> parts) {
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
    String name = rest.size() > 1 ? rest.get(1) : "";
    String subresource = rest.size() > 2 ? rest.get(2) : "";
    for (String part : List.of(group, version, namespace, rest.get(0), subresource)) {
      if (part.length() > MAX_PART_LENGTH) {
        throw StatusException.badParameter(
            "path", Json.cite(part) + " is over the limit of " + MAX_PART_LENGTH + " characters");
      }
    }
    return new ResourcePath(group, version, namespace, rest.get(0), name, subresource, watch);
  }

  /** For a list over several resources, of which only the namespace can be said. */
  static ResourcePath ofMany(QueryParameters parameters) {
    String namespace = parameters.text("namespace");
    QueryParameters.refuse(
        parameters.has("namespace") && !ObjectMeta.isNamespace(namespace),
        "namespace",
        Json.cite(namespace) + " cannot be a namespace's name");
    return new ResourcePath("", "", namespace, "", "", "", false);
  }

  /** Such as {@code releases.fleet.example.com}, or {@code pods}. */
  public String qualifiedName() {
    return ResourceName.qualified(resource, group);
  }

  /** An empty segment is usually an unset shell variable, and must not widen a cache's answer. */
  static void checkSegments(String path) {
    if (path.contains("//")) {
      throw StatusException.badParameter("path", "\"\" cannot be a segment");
    }
    if (path.contains("%2F") || path.contains("%2f")) {
      throw StatusException.badParameter("path", "an encoded slash cannot be in a segment");
    }
  }

  static boolean isSegment(String text) {
    return !text.isEmpty()
        && !text.equals(".")
        && !text.equals("..")
        && text.indexOf('/') < 0
        && text.indexOf('%') < 0;
  }
}
