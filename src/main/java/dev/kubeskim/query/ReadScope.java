package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.cache.View;
import dev.kubeskim.encode.Encoder;
import dev.kubeskim.request.Query;
import dev.kubeskim.request.RequestInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that a request reads: one resource, or any number for a list over several. */
public record ReadScope(List<ResourceScope> resources) {
  /** About what it takes to name a resource, and a store or a namespace. */
  private static final int RESOURCE_BYTES = 96;

  static final int ENTRY_BYTES = 16;

  /** Finds the stores, or says why the request is outside what is cached. */
  public static ReadScope of(
      List<CachedResource> resources, RequestInfo info, Clearance clearance) {
    List<ResourceScope> scopes = new ArrayList<>(resources.size());
    for (CachedResource resource : resources) {
      scopes.add(ResourceScope.of(resource, info, clearance.allowedIn(resource)));
    }
    return new ReadScope(List.copyOf(scopes));
  }

  /** For a request that is on one resource's path. */
  public ResourceScope only() {
    return resources.get(0);
  }

  /** The scope that the same request would have now that optional namespaces have come or gone. */
  public ReadScope renewed() {
    return new ReadScope(resources.stream().map(ResourceScope::renewed).toList());
  }

  /** Whether a resource has left the catalog. */
  public boolean isRetired() {
    return resources.stream().anyMatch(scope -> scope.resource().isRetired());
  }

  public List<Store> stores() {
    return resources.stream().flatMap(resource -> resource.stores().stream()).toList();
  }

  /** Each store's present view, or the reason why there is nothing to serve. */
  public List<View> views() {
    List<View> views = new ArrayList<>(resources.size());
    resources.forEach(resource -> views.addAll(resource.views()));
    return views;
  }

  /** The version that a list from these views reports. A caller with no rights may have none. */
  static long version(List<View> views) {
    return views.isEmpty() ? 0 : View.lowestVersion(views);
  }

  ResourceScope resourceOf(View view) {
    for (ResourceScope scope : resources) {
      if (scope.resource().equals(view.store().resource())) {
        return scope;
      }
    }
    throw new IllegalArgumentException("the view is of another scope");
  }

  /**
   * Whether a namespace has joined or left some of the caches, and not yet the others with that
   * {@code namespace-selector}. Each cache follows the labels at its own moment.
   */
  public boolean isChangingNamespaces(List<View> views) {
    Map<String, Set<String>> bySelector = new HashMap<>();
    Set<String> changing = new HashSet<>();
    for (View view : views) {
      Set<String> selected = view.coverage().selected();
      if (selected == null) {
        continue;
      }
      view.coverage().joining().keySet().stream()
          .filter(each -> !view.hasAllOf(each))
          .forEach(changing::add);
      Set<String> first =
          bySelector.computeIfAbsent(
              view.store().resource().spec().namespaceSelector(), unused -> selected);
      if (!first.equals(selected)) {
        Stream.concat(first.stream(), selected.stream())
            .filter(each -> first.contains(each) != selected.contains(each))
            .forEach(changing::add);
      }
    }
    return changing.stream()
        .anyMatch(each -> resources.stream().anyMatch(scope -> scope.reads(each)));
  }

  /** Whether the change is in a namespace that the request reads. */
  public boolean admits(View view, Change change) {
    Set<String> allowed = resourceOf(view).allowed();
    return allowed == null || allowed.contains(change.namespace());
  }

  Encoder encoder(Query query, List<View> views) {
    if (query.manyKinds()) {
      return Encoder.ofManyKinds(query);
    }
    CachedResource resource = only().resource();
    return Encoder.of(
        query,
        resource.shape(),
        views.isEmpty() ? requireNonNull(resource.type()) : views.get(0).type());
  }

  /** The worst state and the highest staleness, or null if it has no store. */
  public @Nullable SyncStatus status() {
    SyncStatus worst = null;
    for (ResourceScope resource : resources) {
      if (!resource.stores().isEmpty()) {
        worst = worst == null ? resource.status() : worst.and(resource.status());
      }
    }
    return worst;
  }

  public void subscribe(Runnable listener) {
    resources.forEach(resource -> resource.watched().forEach(store -> store.subscribe(listener)));
  }

  public void unsubscribe(Runnable listener) {
    resources.forEach(resource -> resource.watched().forEach(store -> store.unsubscribe(listener)));
  }

  /** About how much heap it takes. */
  public int bytes() {
    int bytes = 0;
    for (ResourceScope resource : resources) {
      int namespaces = resource.allowed() == null ? 0 : resource.allowed().size();
      bytes += RESOURCE_BYTES + ENTRY_BYTES * (resource.stores().size() + namespaces);
    }
    return bytes;
  }
}
