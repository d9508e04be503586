package dev.kubeskim.peer;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.fabric8.kubernetes.client.vertx.VertxHttpClientFactory;
import io.quarkus.runtime.Startup;
import io.vertx.core.Vertx;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An informer of the releases in all namespaces, indexed by label and by namespace. */
@Startup
@Singleton
class ReleaseCache {
  private static final String LABEL_INDEX = "label";
  private static final long PAGE_SIZE = 500;

  private final AtomicLong events = new AtomicLong();
  private final KubernetesClient client;
  private final SharedIndexInformer<Release> informer;
  private final CompletableFuture<Void> synced;

  ReleaseCache(Vertx vertx) {
    client =
        new KubernetesClientBuilder()
            .withHttpClientFactory(new VertxHttpClientFactory(vertx))
            .build();
    // Otherwise a watch event is parsed into maps first, and then converted.
    client.getKubernetesSerialization().registerKubernetesResource(Release.class);
    informer =
        client.resources(Release.class).inAnyNamespace().withLimit(PAGE_SIZE).runnableInformer(0);
    informer.addIndexers(Map.of(LABEL_INDEX, ReleaseCache::labels));
    informer.addEventHandler(new EventCounter());
    informer.exceptionHandler((started, failure) -> true); // Always retry.
    synced = informer.start().toCompletableFuture();
  }

  @PreDestroy
  void close() {
    informer.close();
    client.close();
  }

  CompletableFuture<Void> synced() {
    return synced;
  }

  boolean hasSynced() {
    return informer.hasSynced();
  }

  long events() {
    return events.get();
  }

  String resourceVersion() {
    return informer.lastSyncResourceVersion();
  }

  @Nullable Release get(String namespace, String name) {
    return informer.getStore().getByKey(Cache.namespaceKeyFunc(namespace, name));
  }

  /** The releases that match, in no order. */
  Stream<Release> select(Selector selector) {
    return candidates(selector).stream().filter(selector::matches);
  }

  private List<Release> candidates(Selector selector) {
    if (selector.label() != null) {
      return informer.getIndexer().byIndex(LABEL_INDEX, selector.label());
    }
    if (selector.namespace() != null) {
      return informer.getIndexer().byIndex(Cache.NAMESPACE_INDEX, selector.namespace());
    }
    return informer.getStore().list();
  }

  private static List<String> labels(Release release) {
    return release.getMetadata().getLabels().entrySet().stream()
        .map(label -> label.getKey() + "=" + label.getValue())
        .toList();
  }

  private final class EventCounter implements ResourceEventHandler<Release> {
    @Override
    public void onAdd(Release release) {
      events.incrementAndGet();
    }

    @Override
    public void onUpdate(Release before, Release after) {
      events.incrementAndGet();
    }

    @Override
    public void onDelete(Release release, boolean finalStateUnknown) {
      events.incrementAndGet();
    }
  }
}
