package dev.kubeskim.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.config.ResourceEntry;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.meta.ResourceAttributes;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.ServiceAccount;
import dev.kubeskim.upstream.ClusterReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** A cluster for the commands. Resources go by their qualified names. It applies no selector. */
final class FakeCluster implements ClusterReader {
  final Set<String> unanswered = new HashSet<>();
  final Map<String, JsonValue> definitions = new HashMap<>();

  /** By the name of the resource whose list fails, or {@code reviews} or {@code definitions}. */
  final Map<String, IOException> failures = new HashMap<>();

  Predicate<ResourceAttributes> denied = action -> false;
  int reviews;

  private final List<ResourceType> types = new ArrayList<>();
  private final Map<String, List<JsonValue>> objects = new HashMap<>();

  static JsonValue json(String singleQuoted) {
    return Json.parse(singleQuoted.replace('\'', '"').getBytes(UTF_8));
  }

  static JsonValue definition(String schema) {
    return json(
        "{'spec': {'versions': [{'name': 'v1', 'schema': {'openAPIV3Schema': %s}}]}}"
            .formatted(schema));
  }

  void serve(boolean namespaced, String... names) {
    for (String name : names) {
      String[] parts = (name.contains(".") ? name : name + ".").split("\\.", 2);
      String singular = parts[0].substring(0, parts[0].length() - 1);
      types.add(
          new ResourceType(
              parts[1],
              "v1",
              parts[0],
              singular,
              singular,
              singular + "List",
              namespaced,
              List.of(),
              List.of(),
              List.of()));
    }
  }

  void put(String resource, String namespace, String name, String spec) {
    objects
        .computeIfAbsent(resource, unused -> new ArrayList<>())
        .add(
            json(
                "{'metadata': {'namespace': '%s', 'name': '%s', 'resourceVersion': '1'}, 'spec': %s}"
                    .formatted(namespace, name, spec)));
  }

  @Override
  public ResourceType find(ResourceSpec spec) {
    return types.stream()
        .filter(type -> ApiResource.of(type).answersTo(spec.resource()))
        .findFirst()
        .orElse(null);
  }

  @Override
  public ApiResources served(List<ResourceEntry> entries) {
    return new ApiResources(types.stream().map(ApiResource::of).toList(), unanswered, false);
  }

  @Override
  public JsonValue definition(ResourceType type) throws IOException {
    failIfScripted("definitions");
    return definitions.getOrDefault(type.qualifiedName(), JsonValue.MISSING);
  }

  @Override
  public boolean allows(ServiceAccount account, ResourceAttributes action) throws IOException {
    failIfScripted("reviews");
    reviews++;
    return !denied.test(action);
  }

  @Override
  public void list(Store store, ResourceType type, Consumer<byte[]> items) throws IOException {
    failIfScripted(type.qualifiedName());
    for (JsonValue object : objects.getOrDefault(type.qualifiedName(), List.of())) {
      String namespace = object.get("metadata").get("namespace").text();
      if (store.namespace() == null || namespace.equals(store.namespace())) {
        items.accept(object.bytes());
      }
    }
  }

  private void failIfScripted(String question) throws IOException {
    if (failures.containsKey(question)) {
      throw failures.get(question);
    }
  }
}
