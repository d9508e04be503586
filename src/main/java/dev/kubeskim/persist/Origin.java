package dev.kubeskim.persist;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Pem;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The cluster that objects come from. With a store's settings, it decides which bytes the store
 * holds at any version, so a file is loaded only where all of that is as it was.
 *
 * @param authority the SHA-256 of the trusted certificates; empty if the kubeconfig names none
 * @param upstream the URL in {@code skim.upstream}, if there is one
 */
record Origin(String server, String tlsServerName, String authority, @Nullable String upstream) {
  /** The members that are recorded only where they are set. */
  private static final Set<String> OPTIONAL = Set.of("namespace-selector", "upstream");

  static Origin of(Cluster cluster, @Nullable String upstream) throws IOException {
    Pem pem = cluster.authority();
    byte[] hash =
        pem == null ? new byte[0] : Fingerprint.sha256(pem.read().data().strip().getBytes(UTF_8));
    return new Origin(
        cluster.server().toString(),
        cluster.tlsServerName(),
        HexFormat.of().formatHex(hash),
        upstream);
  }

  /** What a file of this store records. */
  JsonValue describe(Store store) {
    ResourceSpec spec = store.resource().spec();
    String namespaceSelector = spec.namespaceSelector();
    Map<String, Object> members =
        Json.object(
            "server",
            server,
            "tls-server-name",
            tlsServerName,
            "authority",
            authority,
            "upstream",
            upstream,
            "resource",
            spec.resource().toString(),
            "namespace",
            Objects.toString(store.namespace(), ""),
            "namespace-selector",
            namespaceSelector.isEmpty() ? null : namespaceSelector,
            "label-selector",
            spec.labelSelector(),
            "field-selector",
            spec.fieldSelector(),
            "keep",
            FieldPath.sortedTexts(spec.retention().keep()),
            "drop",
            FieldPath.sortedTexts(spec.retention().dropped()),
            "strip-bookkeeping",
            spec.retention().stripsAllBookkeeping());
    return JsonValue.of(Json.encode(members));
  }

  /** Refuses a file that was made for anything but this store of this cluster. */
  void check(JsonValue recorded, Store store) throws UnusableFileException {
    List<String> others = new ArrayList<>();
    JsonValue ours = describe(store);
    recorded.forEachMember(
        (key, value) -> {
          if (!ours.get(key).exists()) {
            others.add(OPTIONAL.contains(key) ? key : "setting that this release lacks");
          }
        });
    ours.forEachMember(
        (key, value) -> {
          if (!value.toString().equals(recorded.get(key).toString())) {
            others.add(key);
          }
        });
    if (!others.isEmpty()) {
      throw new UnusableFileException("it was made with another " + String.join(" and ", others));
    }
  }

  boolean hasServerOf(JsonValue recorded) {
    return recorded.get("server").text().equals(server);
  }
}
