package dev.kubeskim.ops;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.FieldWeights;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Shortage;
import dev.kubeskim.cache.Snapshot;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.cache.Typos;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.Json;
import dev.kubeskim.meta.ResourceType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the status page says of one resource: states, counts and paths, never an object's values.
 */
record ResourceReport(CachedResource resource, Catalog catalog) {
  /** Enough for a row of the page. It reads no object, and does not grow with the namespaces. */
  Map<String, Object> brief() {
    ResourceSpec spec = resource.spec();
    ResourceType type = resource.type();
    SyncStatus status = resource.status();
    Duration staleness = status.staleness();
    CachedResource.Failure failure = resource.lastFailure();
    return Json.object(
        "name", spec.name(),
        "entry", spec.entry(),
        "resource", spec.resource().toString(),
        "apiVersion", type == null ? null : type.apiVersion(),
        "optional", spec.optional(),
        "state", status.state().toString(),
        "reason", status.reason(),
        "lastError",
            failure == null
                ? null
                : Json.object("time", failure.time().toString(), "message", failure.reason()),
        "stalenessSeconds", staleness == null ? null : staleness.toSeconds(),
        "namespaceCount", spec.namespaces().size(),
        "unsyncedNamespaceCount", unsyncedNamespaces().size(),
        "leftOutNamespaceCount", resource.attendance().leftOut().size(),
        "selectedNamespaceCount", selectedNamespaceCount(),
        "namespaceSelector", unlessEmpty(spec.namespaceSelector()),
        "labelSelector", unlessEmpty(spec.labelSelector()),
        "fieldSelector", unlessEmpty(spec.fieldSelector()),
        "objects", resource.sum(Snapshot::size),
        "watchers", resource.counters().watchers.sum(),
        "heldRequests", resource.counters().heldRequests.sum(),
        "receivedBytes", resource.sum(Snapshot::receivedBytes),
        "heldBytes", resource.sum(Snapshot::bytes),
        "maxBytes", resource.maxBytes(),
        "heapBytes", resource.sum(Snapshot::heapBytes),
        "needed", needed(),
        "snapshotErrors", resource.counters().snapshotErrors.sum(),
        "snapshotError", snapshotError(),
        "unmatchedPaths",
            Typos.of(resource, catalog).stream()
                .map(path -> Json.object("setting", path.setting(), "path", path.path().toString()))
                .toList());
  }

  /** Adds the namespaces, and the weights of the fields, for which a sample of objects is read. */
  Map<String, Object> full() {
    FieldWeights weights = resource.fieldWeights();
    Map<String, Object> report = brief();
    report.put("namespaces", resource.spec().namespaces());
    report.put("unsyncedNamespaces", unsyncedNamespaces());
    report.put("sampledObjects", weights.sampled());
    report.put(
        "fields",
        weights.fields().stream()
            .map(field -> Json.object("path", field.path(), "bytes", field.bytes()))
            .toList());
    return report;
  }

  private List<Map<String, Object>> unsyncedNamespaces() {
    List<Map<String, Object>> unsynced = new ArrayList<>();
    Set<Store> leftOut = Set.copyOf(resource.attendance().leftOut());
    for (Store store : resource.stores()) {
      SyncStatus status = store.status();
      if (store.namespace() != null && status.state() != SyncState.SYNCED) {
        unsynced.add(
            Json.object(
                "name", store.namespace(),
                "state", status.state().toString(),
                "leftOut", leftOut.contains(store),
                "reason", status.reason()));
      }
    }
    return unsynced;
  }

  /** Null unless it has a {@code namespace-selector} and content. */
  private @Nullable Integer selectedNamespaceCount() {
    View view = resource.stores().get(0).view();
    Set<String> selected = view == null ? null : view.coverage().selected();
    return selected == null ? null : selected.size();
  }

  /** While it is refused memory, the measurements of what it was refused. */
  private @Nullable Map<String, Object> needed() {
    Shortage shortage = resource.shortage();
    return shortage == null
        ? null
        : Json.object(
            "objects", shortage.need().objects(),
            "heldBytes", shortage.need().heldBytes(),
            "heapBytes", shortage.need().heapBytes(),
            "complete", shortage.need().complete(),
            "memoryLimitMiB", shortage.limitMib());
  }

  private @Nullable String snapshotError() {
    return resource.stores().stream()
        .map(Store::saveFailure)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private static @Nullable String unlessEmpty(String selector) {
    return selector.isEmpty() ? null : selector;
  }
}
