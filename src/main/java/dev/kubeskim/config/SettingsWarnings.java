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

  private SettingsWarnings() {}

  /**
   * The least heap, in MiB, whose pool has room for every max-bytes; empty if none is set. What the
   * other resources will hold comes on top.
   */
  public static Optional<Long> heapNeeded(Settings settings) {
    return withMaxBytes(settings).stream()
        .map(spec -> (double) MemoryBudget.heapOfJson(requireNonNull(spec.maxBytes())))
        .reduce(Double::sum)
        .map(pool -> Math.round(MemoryBudget.heapWithPool(pool) / MIB));
  }

  /** Says so if this process's pool would be full before the resources reach their max-bytes. */
  public static Optional<String> ofHeap(Settings settings) {
    long heap = Math.round((double) settings.memory().heap() / MIB);
    return heapNeeded(settings)
        .filter(needed -> needed > heap * MemoryBudget.TOLERANCE)
        .map(
            needed ->
                "%s: the limits of all resources call for a heap of %s MiB, but it is %s MiB, so a resource may have to stop before it reaches its limit; lower them or add memory"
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

  /**
   * An outright name inherits nothing, so it can be cached where its wildcard's members are not.
   */
  public static List<String> ofWidenedMembers(Settings settings) {
    List<ResourceEntry> entries = settings.entries();
    List<ResourceEntry> unlimited = entries.stream().filter(e -> !e.limitsNamespaces()).toList();
    List<String> warnings = new ArrayList<>();
    for (ResourceSpec named : ResourceEntry.namedIn(unlimited)) {
      named.resource().readings().stream()
          .map(reading -> Members.entryFor(entries, reading.group()))
          .filter(wide -> wide != null && wide.limitsNamespaces())
          .findFirst()
          .ifPresent(
              wide ->
                  warnings.add(
                      "%s: %s is cached in all namespaces, unlike the rest of its group under skim.resources.%s"
                          .formatted(named.key("resource"), named.resource(), wide.name())));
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
