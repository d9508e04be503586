package dev.kubeskim.testbed;

import static dev.kubeskim.testbed.Eventually.eventually;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;

/** A schemaless CRD. In a group of its own, it lets tests share a control plane. */
public final class Crd extends Resource {
  private static final String DEFINITIONS =
      "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

  private final ObjectNode spec;

  Crd(Http apiserver, String group, String kind) {
    super(apiserver, group + "/v1", kind, kind.toLowerCase(Locale.ROOT) + "s");
    spec =
        (ObjectNode)
            Json.json(
                """
        {'group': '%s', 'scope': 'Namespaced',
         'names': {'kind': '%s', 'plural': '%s'},
         'versions': [{'name': 'v1', 'served': true, 'storage': true, 'schema': {'openAPIV3Schema':
           {'type': 'object', 'x-kubernetes-preserve-unknown-fields': true}}}]}
        """
                    .formatted(group, kind, plural()));
  }

  public Crd clusterScoped() {
    spec.put("scope", "Cluster");
    return this;
  }

  public Crd shortName(String name) {
    spec.withArray("/names/shortNames").add(name);
    return this;
  }

  /** In place of the schema that allows everything. */
  public Crd schema(String openApi) {
    spec.withObject("/versions/0/schema").set("openAPIV3Schema", Json.json(openApi));
    return this;
  }

  public Crd column(String name, String type, String jsonPath) {
    spec.withArray("/versions/0/additionalPrinterColumns")
        .addObject()
        .put("name", name)
        .put("type", type)
        .put("jsonPath", jsonPath);
    return this;
  }

  /** Adds a version that is served but not stored, with a string column for each path. */
  public Crd version(String name, String... jsonPaths) {
    ObjectNode version = spec.withArray("/versions").addObject();
    version.put("name", name).put("served", true).put("storage", false);
    version.set("schema", spec.at("/versions/0/schema"));
    for (String jsonPath : jsonPaths) {
      version
          .withArray("/additionalPrinterColumns")
          .addObject()
          .put("name", jsonPath)
          .put("type", "string")
          .put("jsonPath", jsonPath);
    }
    return this;
  }

  /** Creates the CRD, and waits until it is discovered and served. Works again after uninstall. */
  public Crd install() {
    apiserver().post(DEFINITIONS, Map.of("metadata", Map.of("name", name()), "spec", spec)).ok();
    eventually(() -> apiserver().get(groupVersionPath()).ok());
    eventually(this::backdate);
    eventually(() -> apiserver().get(path(), "resourceVersion", "0").ok());
    return this;
  }

  /** Changes the {@code spec} of the installed CRD. It takes effect a moment later. */
  public void edit(Consumer<ObjectNode> change) {
    change.accept(spec);
    String patch =
        Json.json(List.of(Map.of("op", "replace", "path", "/spec", "value", spec))).toString();
    apiserver().send("PATCH", definitionPath(), "application/json-patch+json", patch).ok();
  }

  /** Deletes the CRD with its objects, and waits until it is gone. */
  public void uninstall() {
    apiserver().delete(definitionPath()).ok();
    eventually(() -> apiserver().get(definitionPath()).expect(404));
    eventually(() -> apiserver().get(path()).expect(404));
  }

  /** The apiserver delays every create by 2 s while a CRD was established less than 5 s ago. */
  private void backdate() {
    JsonNode definition = apiserver().get(definitionPath()).ok().json();
    for (JsonNode condition : definition.at("/status/conditions")) {
      ((ObjectNode) condition).put("lastTransitionTime", "2020-01-01T00:00:00Z");
    }
    apiserver().put(definitionPath() + "/status", definition).ok();
  }

  private String definitionPath() {
    return DEFINITIONS + "/" + name();
  }
}
