package dev.kubeskim.config;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.meta.ResourceName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What is doubtful in valid settings. They may well work, so each doubt is only one line. */
public final class SettingsWarnings {
  private static final int MIB = 1 << 20;

  /** Java reports a little less than -Xmx, and a heap that was sized by the manual must pass. */
  private static final double TOLERANCE = 1.1;

  private SettingsWarnings() {}

  /** The least heap, in MiB, that has room for every resource; empty if no max-bytes is set. */
  public static Optional<Long> heapNeeded(Settings settings) {
    List<ResourceSpec> limited = withMaxBytes(settings);
    if (limited.isEmpty()) {
      return Optional.empty();
    }
    // Each of the others takes an equal share, however large the heap is.
    double average =
        limited.stream()
            .mapToDouble(spec -> requireNonNull(spec.maxBytes()))
            .average()
            .orElseThrow();
    MemoryBudget memory = settings.memory();
    double heapPerByte = (double) (memory.heap() - MemoryBudget.BASE) / memory.objects();
    double heap = MemoryBudget.BASE + heapPerByte * average * settings.resources().size();
    return Optional.of(Math.round(heap / MIB));
  }

  /** Says so if this process's heap would run out before the resources reach their max-bytes. */
  public static Optional<String> ofHeap(Settings settings) {
    long heap = Math.round((double) settings.memory().heap() / MIB);
    return heapNeeded(settings)
        .filter(needed -> needed > heap * TOLERANCE)
        .map(
            needed ->
                "%s: the limits of all resources call for a heap of %s MiB, but it is %s MiB, so the process may run out of memory; lower them or add memory"
                    .formatted(largest(settings).key("max-bytes"), needed, heap));
  }

  /** Names such as {@code a.example.com} and {@code a.v1.example.com}. */
  public static List<String> ofLikelyTwins(Settings settings) {
    List<String> warnings = new ArrayList<>();
    for (ResourceSpec plain : settings.resources()) {
      for (ResourceSpec versioned : settings.resources()) {
        if (addsAVersion(versioned.resource(), plain.resource())) {
          warnings.add(
              "%s: it may be the same resource as %s, and then only one of them is cached"
                  .formatted(versioned.key("resource"), plain.key("resource")));
        }
      }
    }
    return warnings;
  }

  private static boolean addsAVersion(ResourceName versioned, ResourceName plain) {
    ResourceName.Reading first = versioned.readings().get(0);
    return first.version() != null
        && plain.equals(new ResourceName(versioned.name(), first.group()));
  }

  private static ResourceSpec largest(Settings settings) {
    return withMaxBytes(settings).stream()
        .max(comparingLong(spec -> requireNonNull(spec.maxBytes())))
        .orElseThrow();
  }

  private static List<ResourceSpec> withMaxBytes(Settings settings) {
    return settings.resources().stream().filter(spec -> spec.maxBytes() != null).toList();
  }
}
