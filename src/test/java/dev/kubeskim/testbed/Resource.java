package dev.kubeskim.testbed;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * One type on the apiserver: its paths, and writes that must succeed. The namespace of a
 * cluster-scoped object is "". A body is anything that {@link Json#json} takes.
 */
public class Resource {
  private static final int WRITERS = 4;

  private final Http apiserver;
  private final String apiVersion;
  private final String kind;
  private final String plural;

  Resource(Http apiserver, String apiVersion, String kind, String plural) {
    this.apiserver = apiserver;
    this.apiVersion = apiVersion;
    this.kind = kind;
    this.plural = plural;
  }

  public Http apiserver() {
    return apiserver;
  }

  public String apiVersion() {
    return apiVersion;
  }

  public String group() {
    return apiVersion.substring(0, Math.max(0, apiVersion.indexOf('/')));
  }

  public String kind() {
    return kind;
  }

  public String plural() {
    return plural;
  }

  /** As kubectl and the {@code resource} setting take it. */
  public String name() {
    return group().isEmpty() ? plural : plural + "." + group();
  }

  public Rule rule(String... verbs) {
    return Rule.of(group(), plural, verbs);
  }

  public String path() {
    return path("");
  }

  public String path(String namespace) {
    return groupVersionPath()
        + (namespace.isEmpty() ? "" : "/namespaces/" + namespace)
        + "/"
        + plural;
  }

  public String path(String namespace, String name) {
    return path(namespace) + "/" + name;
  }

  public JsonNode create(String namespace, String name) {
    return create(namespace, name, "{}");
  }

  /** Adds apiVersion, kind and name to the body, and returns the object as stored. */
  public JsonNode create(String namespace, String name, Object body) {
    return create(apiserver, namespace, name, body);
  }

  private JsonNode create(Http client, String namespace, String name, Object body) {
    ObjectNode object = (ObjectNode) Json.json(body);
    object
        .put("apiVersion", apiVersion)
        .put("kind", kind)
        .withObjectProperty("metadata")
        .put("name", name);
    return client.post(path(namespace), object).ok().json();
  }

  /** Creates {@code object-00000} and so on, several at a time. */
  public void createMany(String namespace, int count, IntFunction<Object> body) {
    ExecutorService writers = Executors.newFixedThreadPool(WRITERS);
    try {
      IntStream.range(0, count)
          .mapToObj(
              i ->
                  writers.submit(
                      () -> create(terse(), namespace, "object-%05d".formatted(i), body.apply(i))))
          .toList()
          .forEach(write -> Unchecked.run(write::get));
    } finally {
      writers.shutdownNow();
    }
  }

  /** Applies a merge patch, and returns the object as stored. */
  public JsonNode patch(String namespace, String name, Object patch) {
    return apiserver.patch(path(namespace, name), patch).ok().json();
  }

  /** As {@link #patch}, for a large object: only its new version is sent back. */
  public String patchForVersion(String namespace, String name, Object patch) {
    return terse().patch(path(namespace, name), patch).ok().version();
  }

  public void delete(String namespace, String name) {
    apiserver.delete(path(namespace, name)).ok();
  }

  private Http terse() {
    return apiserver.withHeader(
        "Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1");
  }

  String groupVersionPath() {
    return (group().isEmpty() ? "/api/" : "/apis/") + apiVersion;
  }
}
