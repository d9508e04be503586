package dev.kubeskim.meta;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Fingerprint;
import java.util.HexFormat;

/** What a caller wants to do, as a SubjectAccessReview asks it. What does not apply is empty. */
public record ResourceAttributes(
    String verb,
    String group,
    String version,
    String resource,
    String subresource,
    String namespace,
    String name) {

  private static final int LONGEST_USUAL_NAME = 253;

  /** A stand-in of bounded size, for a cache. It is equal to another only if the originals are. */
  public ResourceAttributes asKey() {
    if (name.length() <= LONGEST_USUAL_NAME) {
      return this;
    }
    // No name has a slash.
    String digest = "/" + HexFormat.of().formatHex(Fingerprint.sha256(name.getBytes(UTF_8)));
    return new ResourceAttributes(verb, group, version, resource, subresource, namespace, digest);
  }
}
