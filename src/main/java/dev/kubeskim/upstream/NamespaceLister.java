package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.ListerWatcher.NOW;

import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.upstream.ListerWatcher.ListOptions;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The list of one namespace that joins a store, while the store's watch waits at its version.
 *
 * <p>That version may have been compacted away, so the list is of the present. For example, the
 * store is at 105 and the list has a@101 and b@108. Only a is added. The watch brings b when it
 * goes on from 105, and the namespace is complete at 108.
 */
final class NamespaceLister {
  private final ListerWatcher source;
  private final StoreWriter sink;
  private final ResourceType type;
  private final String namespace;
  private final Relist objects;
  private final Turns.Turn turn;
  private long newest;

  /** It asks for its turn at once. */
  NamespaceLister(
      ListerWatcher source,
      StoreWriter sink,
      Supplier<Turns.Turn> turns,
      ResourceType type,
      String namespace) {
    this.source = source;
    this.sink = sink;
    this.type = type;
    this.namespace = namespace;
    this.objects = new Relist(sink.store());
    this.turn = turns.get();
  }

  CompletableFuture<Void> join(NamespaceFilter filter) {
    return turn.granted()
        .thenCompose(unused -> readFrom(null))
        .thenRun(() -> filter.join(namespace, objects, newest))
        .whenComplete((unused, failure) -> abort());
  }

  private CompletableFuture<Void> readFrom(@Nullable String token) {
    ListOptions options = new ListOptions(true, token, NOW, namespace);
    return source
        .list(type, options, sink.spec().freshFor(), item -> add(sink.trim(type, item)))
        .thenCompose(
            page -> {
              Chain.requireShape(source.report(), sink.view().upstream());
              if (page.version() < sink.version()) {
                throw UpstreamException.unsure("a namespace's list is older than the cache");
              }
              return page.continueToken() == null ? Futures.done() : readFrom(page.continueToken());
            });
  }

  private void add(StoredObject object) {
    if (!object.namespace().equals(namespace)) {
      throw UpstreamException.unsure("this API does not list by namespace");
    }
    newest = Math.max(newest, object.version());
    if (object.version() <= sink.version()) {
      objects.add(object);
    }
  }

  /** Any thread may ask. */
  boolean waitsForTurn() {
    return !turn.granted().isDone();
  }

  /** Gives back the turn and the memory. */
  void abort() {
    objects.abort();
    turn.giveBack();
  }
}
