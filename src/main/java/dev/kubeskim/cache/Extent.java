package dev.kubeskim.cache;

import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which of a resource's objects a cache has, by its own settings and by those of any upstream. */
public final class Extent {
  /**
   * What one tier lets through.
   *
   * @param namespaces null for all; empty if it cannot be told which
   */
  private record Tier(
      @Nullable Set<String> namespaces, LabelSelector labels, FieldSelector fields) {
    static final Tier UNKNOWN =
        new Tier(Set.of(), LabelSelector.EVERYTHING, FieldSelector.EVERYTHING);

    boolean hasAllOf(@Nullable String namespace) {
      return namespaces == null || (namespace != null && namespaces.contains(namespace));
    }

    boolean hasSelectors() {
      return !labels.requirements().isEmpty() || !fields.conditions().isEmpty();
    }
  }

  private static final Set<String> KNOWN_PARAMETERS =
      Set.of(CacheShape.NAMESPACES, "labelSelector", "fieldSelector");

  /** Only those that leave something out. */
  private final List<Tier> tiers = new ArrayList<>(0);

  /** Whether our own {@code namespace-selector} has a say, which each view then knows. */
  private final boolean selectsNamespaces;

  Extent(CacheShape shape) {
    ResourceSpec spec = shape.spec();
    selectsNamespaces = !spec.namespaceSelector().isEmpty();
    tiers.add(tier(spec.namespaces(), spec.labelSelector(), spec.fieldSelector()));
    shape.upstreams().forEach(upstream -> tiers.add(tier(upstream)));
    tiers.removeIf(tier -> tier.namespaces == null && !tier.hasSelectors());
  }

  private static Tier tier(List<String> namespaces, String labels, String fields) {
    return new Tier(
        namespaces.isEmpty() ? null : Set.copyOf(namespaces),
        LabelSelector.parse(labels),
        FieldSelector.parse(fields));
  }

  /** An upstream does not tell which namespaces its selector picks. */
  private static Tier tier(UpstreamShape upstream) {
    Map<String, String> scope = CacheShape.parameters(upstream.scope());
    try {
      return KNOWN_PARAMETERS.containsAll(scope.keySet())
          ? tier(
              upstream.namespaces(),
              scope.getOrDefault("labelSelector", ""),
              scope.getOrDefault("fieldSelector", ""))
          : Tier.UNKNOWN;
    } catch (SyntaxException tooManyTerms) {
      return Tier.UNKNOWN;
    }
  }

  /** Whether the cache has every object of its resource. */
  public boolean isWhole() {
    return tiers.isEmpty() && !selectsNamespaces;
  }

  /**
   * Whether every object that the filter can select is in the cache.
   *
   * @param view of the store for the filter's namespace; null if that has none now
   */
  public boolean contains(Filter asked, @Nullable View view) {
    String namespace = asked.onlyNamespace();
    if (selectsNamespaces && (namespace == null || (view != null && !view.hasAllOf(namespace)))) {
      return false;
    }
    return tiers.stream()
        .allMatch(
            tier ->
                tier.hasAllOf(namespace)
                    && asked.labels().implies(tier.labels)
                    && asked.fields().implies(tier.fields));
  }

  /** Whether the view's store is sure to get this state of an object, or a later one. */
  public boolean admits(JsonValue object, View view) {
    JsonValue metadata = object.get("metadata");
    String namespace = metadata.get("namespace").text();
    JsonValue labels = metadata.get("labels");
    return view.coverage().selects(namespace)
        && tiers.stream()
            .allMatch(
                tier ->
                    (tier.hasAllOf(namespace) || view.snapshot().hasObjectsIn(namespace))
                        && tier.labels.matches(
                            key -> labels.get(key).exists() ? labels.get(key).text() : null)
                        && tier.fields.matches(object.bytes()));
  }
}
