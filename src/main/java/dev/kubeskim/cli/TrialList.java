package dev.kubeskim.cli;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.Tally;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.upstream.ClusterReader;
import dev.kubeskim.upstream.ClusterReader.RefusedException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Tests the rights on a resource and lists it as its reflectors would, but keeps no object. */
record TrialList(ClusterReader cluster, Rights rights, Findings findings) {
  /** Measures the objects that {@code counts} accepts, in the stores that may be listed. */
  Measurement of(CachedResource resource, ResourceType type, Predicate<StoredObject> counts)
      throws IOException {
    Measurement sum = Measurement.empty(resource.spec(), type);
    Map<List<String>, List<String>> namespacesByMissingVerbs = new LinkedHashMap<>();
    boolean listedAny = false;
    for (Store store : resource.stores()) {
      List<String> missing = rights.missing(store, type);
      if (!missing.contains("list")) {
        try {
          sum = sum.plus(tally(store, type, counts));
          listedAny = true;
        } catch (RefusedException e) {
          if (e.code() != 403) {
            throw e;
          }
          // No review has foretold it, so the apiserver's own words say best who was refused.
          report(resource.spec(), resource.spec().optionalNamespaces(), e.getMessage());
        }
      }
      if (!missing.isEmpty()) {
        namespacesByMissingVerbs
            .computeIfAbsent(missing, unused -> new ArrayList<>())
            .add(requireNonNullElse(store.namespace(), ""));
      }
    }
    ResourceSpec spec = resource.spec();
    namespacesByMissingVerbs.forEach(
        (verbs, namespaces) -> {
          String where = spec.namespaces().isEmpty() ? "the cluster" : Findings.some(namespaces);
          String action = String.join(" or ", verbs) + " " + type.qualifiedName() + " in " + where;
          report(spec, spec.optionalNamespaces() && verbs.contains("list"), rights.lack(action));
        });
    if (spec.optionalNamespaces() && !listedAny) {
      findings.mistake(
          "%s: %s cannot be listed in any of them"
              .formatted(spec.key("namespaces"), type.qualifiedName()));
    }
    return sum;
  }

  private void report(ResourceSpec spec, boolean leftOut, String refusal) {
    if (leftOut) {
      findings.warning(spec.key("optional-namespaces") + ": left out and not sized: " + refusal);
    } else {
      findings.mistake(spec.key("resource") + ": " + refusal);
    }
  }

  private Tally tally(Store store, ResourceType type, Predicate<StoredObject> counts)
      throws IOException {
    Tally tally = new Tally(store.resource().spec());
    cluster.list(
        store,
        type,
        item -> {
          StoredObject object = store.resource().transform().apply(type, item);
          if (counts.test(object)) {
            tally.add(object);
          }
        });
    return tally;
  }
}
