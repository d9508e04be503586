package dev.kubeskim.meta;

import dev.kubeskim.json.Digest;
import dev.kubeskim.json.Json;
import java.util.List;
import java.util.Map;

/** What a caller wants to do, as a SubjectAccessReview asks it. What does not apply is empty. */
public record ResourceAttributes(
    String verb,
    String group,
    String version,
    String resource,
    String subresource,
    String namespace,
    String name) {

  /**
   * A stand-in of fixed size, for a cache, since the caller chooses the length of every part. It is
   * equal to another only if the originals are.
   */
  public Digest asKey() {
    StringBuilder text = new StringBuilder(128);
    // The lengths keep the end of one part from passing for the beginning of the next.
    parts().forEach(part -> text.append(part.length()).append(':').append(part));
    return Digest.of(text.toString());
  }

  public ResourceAttributes with(Verb other) {
    return new ResourceAttributes(
        other.toString(), group, version, resource, subresource, namespace, name);
  }

  public ResourceAttributes ofAnyName() {
    return new ResourceAttributes(verb, group, version, resource, subresource, namespace, "");
  }

  /** As the spec of a review has it. */
  public Map<String, Object> asJson() {
    return Json.object(
        "verb", verb,
        "group", group,
        "version", version,
        "resource", resource,
        "subresource", subresource,
        "namespace", namespace,
        "name", name);
  }

  /** The characters in all parts together. */
  public int length() {
    int length = 0;
    for (String part : parts()) {
      length += part.length();
    }
    return length;
  }

  private List<String> parts() {
    return List.of(verb, group, version, resource, subresource, namespace, name);
  }
}
