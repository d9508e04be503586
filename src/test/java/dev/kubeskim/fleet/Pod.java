package dev.kubeskim.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Horizon;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.Widgets;
import dev.kubeskim.cache.Writer;
import dev.kubeskim.config.Forwarding;
import dev.kubeskim.json.FieldPath;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** A replica with a real store, whose reflector does at its next step what it was asked. */
final class Pod implements Writer {
  static final Duration HEARTBEAT = Duration.ofSeconds(30);

  final Replica replica;
  boolean reachesLeases = true;
  boolean follows = true;
  int lists;

  private final Simulation world;
  private final Catalog catalog = new Catalog();
  private Store store;
  private boolean wantsList;
  private long probeAt;
  private long tickAt;

  Pod(Simulation world, String name, String keep) {
    this.world = world;
    Leases leases = world.etcd.client(() -> reachesLeases);
    this.replica =
        new Replica(
            name,
            name,
            leases,
            catalog,
            HEARTBEAT,
            Forwarding.ALL,
            world,
            () -> Instant.EPOCH.plusNanos(world.read()));
    this.tickAt = world.read() + replica.tick().toNanos();
    reload(keep);
  }

  Store store() {
    return store;
  }

  void reload(String keep) {
    List<FieldPath> kept = keep.isEmpty() ? List.of() : FieldPath.parseList(keep);
    ResourceSpec spec = Widgets.spec(new Retention(kept, List.of(), false));
    CachedResource next = new CachedResource(spec, world);
    if (store != null) {
      next.follow(store.resource());
      stopServing();
    }
    catalog.replace(List.of(next), List.of(), Membership.NONE);
    catalog.assign(next, Widgets.TYPE);
    store = next.stores().get(0);
    store.writer(this);
    list();
  }

  void stopServing() {
    store.drop(SyncState.SYNCING, "stopped");
  }

  void list() {
    world.etcd.revision++; // Other resources are written too.
    Relist relist = new Relist(store);
    world.etcd.widgets.keySet().forEach(name -> relist.add(stored(name)));
    relist.commit(Widgets.TYPE, world.etcd.revision, false, null);
    lists++;
    wantsList = false;
    probe();
  }

  private void probe() {
    store.horizon(new Horizon(world.etcd.revision, world.read()));
    probeAt = world.read() + HEARTBEAT.toNanos();
  }

  void written(String name) {
    if (follows) {
      store.put(stored(name), world.etcd.revision);
    }
  }

  StoredObject stored(String name) {
    String json =
        """
        {"metadata":{"name":"%s","namespace":"default","resourceVersion":"%d"},\
        "spec":{"size":1,"colour":"red"}}"""
            .formatted(name, world.etcd.widgets.get(name));
    return store.resource().transform().apply(Widgets.TYPE, json.getBytes(UTF_8));
  }

  void step() {
    if (follows && wantsList) {
      list();
    } else if (follows && world.read() >= probeAt) {
      probe();
    }
    if (world.read() >= tickAt) {
      tickAt = world.read() + replica.tick().toNanos();
    }
  }

  @Override
  public void execute(Runnable task) {
    task.run();
  }

  @Override
  public void restart(Runnable task) {
    probeAt = world.read();
  }

  @Override
  public void relist() {
    wantsList = true;
  }
}
