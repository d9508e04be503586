package dev.kubeskim.it;

import dev.kubeskim.testbed.Resource;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** Seeded creates, label changes, updates and deletes on a small set of names. */
final class RandomWrites {
  private static final int NAMES = 12;

  private final Resource resource;
  private final List<String> namespaces;
  private final Random random;
  private final Set<String> existing = new HashSet<>();
  private int written;

  RandomWrites(Resource resource, List<String> namespaces, long seed) {
    this.resource = resource;
    this.namespaces = namespaces;
    this.random = new Random(seed);
  }

  /** Makes one write, which is always a change. */
  void write() {
    String namespace = namespaces.get(random.nextInt(namespaces.size()));
    String name = "random-" + random.nextInt(NAMES);
    String key = namespace + "/" + name;
    String spec = "'spec': {'serial': %d, 'text': 'größe 🚀'}".formatted(written++);
    String relabelled = "{'metadata': {'labels': %s}, %s}".formatted(labels(), spec);
    if (existing.add(key)) {
      resource.create(namespace, name, relabelled);
      return;
    }
    switch (random.nextInt(4)) {
      case 0 -> {
        existing.remove(key);
        resource.delete(namespace, name);
      }
      case 1 -> resource.patch(namespace, name, "{" + spec + "}");
      default -> resource.patch(namespace, name, relabelled);
    }
  }

  void write(int count) {
    for (int i = 0; i < count; i++) {
      write();
    }
  }

  /** {@code tier} is a, b or c, {@code rank} a digit, and {@code canary} now and then present. */
  private String labels() {
    return "{'tier': '%c', 'rank': '%d', 'canary': %s}"
        .formatted(
            "abc".charAt(random.nextInt(3)),
            random.nextInt(10),
            random.nextInt(3) == 0 ? "'yes'" : "null");
  }
}
