package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.meta.ResourceName;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;

/** Resources in the pool of a heap of 64 MiB, whose writers run when the test says so. */
abstract class PoolFixture {
  static final int MIB = 1 << 20;

  final MemoryBudget memory = new MemoryBudget(64 * MIB, 0);
  final ClientMemory clients = new ClientMemory(memory);
  final List<String> warnings = new ArrayList<>();
  final ObjectPool pool = new ObjectPool(memory, clients, warnings::add);
  long version;
  private final Queue<Runnable> tasks = new ArrayDeque<>();
  private long now;

  final Store store(String name) {
    return resource(name, null, 0).stores().get(0);
  }

  final CachedResource resource(String name, Long maxBytes, int namespaces) {
    return resource(name, maxBytes, namespaces, false);
  }

  final CachedResource resource(String name, Long maxBytes, int namespaces, boolean optional) {
    ResourceSpec spec =
        new ResourceSpec(
            name,
            name,
            ResourceName.parse(name + ".example.com"),
            IntStream.range(0, namespaces).mapToObj(i -> "ns-" + i).toList(),
            optional,
            "",
            "",
            "",
            new Retention(List.of(), List.of(), false),
            FieldPath.parseList("spec.id"),
            false,
            false,
            null,
            maxBytes,
            Duration.ofSeconds(30));
    CachedResource resource = new CachedResource(spec, pool, () -> now);
    Writer writer =
        new Writer() {
          @Override
          public void execute(Runnable task) {
            tasks.add(task);
          }

          @Override
          public void restart(Runnable task) {
            tasks.add(task);
          }

          @Override
          public void relist() {
            throw new AssertionError("the pool asks for no list");
          }
        };
    resource.stores().forEach(store -> store.writer(writer));
    return resource;
  }

  final void runWriters() {
    while (!tasks.isEmpty()) {
      tasks.remove().run();
    }
  }

  final void pass(Duration time) {
    now += time.toNanos();
  }

  /** An object at a new version, most of which is {@code spec.data}. */
  final StoredObject object(Store store, String name, int bytes) {
    String json =
        """
        {"metadata":{"name":"%s","namespace":"%s","resourceVersion":"%d",\
        "labels":{"app":"web","env":"prod","team":"a"}},"spec":{"data":"%s"}}"""
            .formatted(name, store.namespace(), ++version, "x".repeat(bytes));
    return parse(store, json);
  }

  static StoredObject parse(Store store, String json) {
    return store.resource().transform().apply(Widgets.TYPE, json.getBytes(UTF_8));
  }

  /** Lists so many MiB, all of them new. */
  final void list(Store store, int mebibytes) {
    list(store, 16 * mebibytes, 65_000);
  }

  final void list(Store store, int objects, int bytes) {
    Relist relist = new Relist(store);
    for (int i = 0; i < objects; i++) {
      relist.add(object(store, "object-" + i, bytes));
    }
    relist.commit(Widgets.TYPE, version, false, null);
    store.sync().confirm(Duration.ZERO);
  }

  final void put(Store store, String name, int bytes) {
    store.put(object(store, name, bytes), version);
  }
}
