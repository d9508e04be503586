package dev.kubeskim.persist;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.config.Variables;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.testbed.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** A folder and two clocks, which outlive the processes that a test starts on them. */
final class Machine {
  static final ResourceType WIDGETS = type("example.com", "widgets");

  final Path path;
  Folder folder;
  Origin origin = new Origin("https://cluster.example:6443", "", "authority", null);
  UpstreamShape upstream;
  Instant wall = Instant.parse("2026-01-01T00:00:00Z");

  private final Path home;
  private UUID boot = UUID.randomUUID();
  private long ticks;

  Machine(Path home) throws IOException {
    this.home = home;
    this.path = home.resolve("snapshots");
    this.folder = Folder.at(path);
  }

  static ResourceType type(String group, String plural) {
    return new ResourceType(
        group, "v1", plural, "", "Kind", "KindList", true, List.of(), List.of(), List.of());
  }

  void pass(long seconds) {
    wall = wall.plusSeconds(seconds);
    ticks += Duration.ofSeconds(seconds).toNanos();
  }

  void reboot() {
    boot = UUID.randomUUID();
    ticks = 0;
  }

  Path file() {
    return path.resolve("it.snapshot");
  }

  List<String> files() {
    return List.of(path.toFile().list());
  }

  /** Starts a process with one resource, named {@code it}, and settings such as {@code keep=a}. */
  Service start(String... settings) {
    Map<String, String> variables = new HashMap<>();
    variables.put("SKIM_RESOURCES_IT_RESOURCE", "widgets.example.com");
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      String key = parts[0].toUpperCase(Locale.ROOT).replace('-', '_');
      variables.put("SKIM_RESOURCES_IT_" + key, parts[1]);
    }
    var spec = Variables.read(home, variables).resources().get(0);
    return new Service(new CachedResource(spec, () -> ticks));
  }

  /** One process. A test writes to its first store as a reflector would. */
  final class Service {
    final Catalog catalog = new Catalog();
    final CachedResource resource;
    final Store store;
    final Saver saver;
    private long version = 100;

    private Service(CachedResource resource) {
      this.resource = resource;
      this.store = resource.stores().get(0);
      catalog.replace(List.of(resource), List.of(), Membership.NONE);
      Loader loader = new Loader(folder, origin, catalog, () -> new Moment(wall, boot, ticks));
      saver = new Saver(loader, store, loader.load(store));
    }

    /** Lists these objects, confirms them, and lets the saver take a step. */
    Service sync(ResourceType type, String... names) {
      catalog.assign(resource, type);
      Relist relist = new Relist(store);
      Stream.of(names).forEach(name -> relist.add(object(type, name)));
      relist.commit(type, version, false, upstream);
      store.sync().confirm(Duration.ZERO);
      saver.step();
      return this;
    }

    Service sync(String... names) {
      return sync(WIDGETS, names);
    }

    void put(String name) {
      store.put(object(WIDGETS, name), version);
      store.sync().confirm(Duration.ZERO);
    }

    private StoredObject object(ResourceType type, String name) {
      String json =
          """
          {'metadata': {'namespace': 'shop', 'name': '%s', 'resourceVersion': '%d',
           'labels': {'env': 'prod'}}, 'spec': {'size': 1, 'secret': 2}}"""
              .formatted(name, ++version);
      return resource.transform().apply(type, Json.json(json).toString().getBytes(UTF_8));
    }

    void sweep() {
      new Sweeper(folder, origin).sweep(catalog.resources());
    }

    List<StoredObject> objects() {
      List<StoredObject> objects = new ArrayList<>();
      store.view().snapshot().objects().forEach(objects::add);
      return objects;
    }

    List<String> names() {
      return objects().stream().map(StoredObject::name).toList();
    }

    Duration staleness() {
      return store.status().staleness();
    }

    long writes() {
      return resource.counters().snapshotWrites.sum();
    }
  }
}
