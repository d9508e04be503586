package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.selector.FieldSelector;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The checked settings of one cached resource.
 *
 * @param name unique in the process; it is what logs, metrics and readiness call the resource
 * @param entry the NAME in {@code skim.resources.NAME}, which several resources may share
 * @param namespaces empty for all
 * @param optionalNamespaces whether one of those that cannot be listed fails alone
 * @param namespaceSelector the labels of the namespaces to cache; empty for all
 * @param labelSelector as it is sent upstream; empty for none, like {@code fieldSelector}
 * @param persist null if it is not set
 * @param maxBytes null if only the pool limits the resource
 */
public record ResourceSpec(
    String name,
    String entry,
    ResourceName resource,
    List<String> namespaces,
    boolean optionalNamespaces,
    String namespaceSelector,
    String labelSelector,
    String fieldSelector,
    Retention retention,
    List<FieldPath> indexes,
    boolean skipUnchanged,
    boolean optional,
    @Nullable Boolean persist,
    @Nullable Long maxBytes,
    Duration heartbeat) {

  /** The full name of one of this resource's settings. */
  public String key(String setting) {
    return "skim.resources." + entry + "." + setting;
  }

  /** One for each of its namespaces, or one for all. */
  public int storeCount() {
    return Math.max(1, namespaces.size());
  }

  /** The longest that a healthy cache goes unconfirmed. */
  public Duration freshFor() {
    return heartbeat.plusSeconds(5);
  }

  /** False if the settings alone keep the resource off the disk. */
  public boolean mayPersist() {
    return persist == null || persist;
  }

  /** Whether it goes to disk. Secrets have many names, so only their type gives them away. */
  public boolean persists(ResourceType type) {
    return persist != null ? persist : !type.qualifiedName().equals("secrets");
  }

  /**
   * Why the type cannot be cached under these settings, or null if it can.
   *
   * @param owner the settings that have the type already, if any do
   */
  public @Nullable String refusalOf(ResourceType type, @Nullable ResourceSpec owner) {
    if (owner != null) {
      return "%s and %s both mean %s: remove one"
          .formatted(key("resource"), owner.key("resource"), type.qualifiedName());
    }
    if (type.namespaced() || (namespaces.isEmpty() && namespaceSelector.isEmpty())) {
      return null;
    }
    String setting = namespaces.isEmpty() ? "namespace-selector" : "namespaces";
    return type.qualifiedName() + " is cluster-scoped: remove " + key(setting);
  }

  /** Whether a store may lack some of the objects at its path. */
  public boolean hasSelectors() {
    return !labelSelector.isEmpty() || !fieldSelector.isEmpty() || !namespaceSelector.isEmpty();
  }

  /** How the namespaces that its {@code namespace-selector} picks are cached: by name alone. */
  public ResourceSpec ofNamespaces() {
    return new ResourceSpec(
        "namespaces with " + namespaceSelector,
        entry,
        ResourceName.parse("namespaces"),
        List.of(),
        false,
        "",
        namespaceSelector,
        "",
        new Retention(List.of(ObjectMeta.NAME), List.of(FieldPath.of("metadata", "labels")), false),
        List.of(),
        true,
        false,
        false,
        null,
        heartbeat);
  }

  /** The one name that the field selector allows, if it does. RBAC can grant that name alone. */
  public @Nullable String onlyName() {
    return FieldSelector.parse(fieldSelector).required(ObjectMeta.NAME);
  }

  /** The upstream selectors as encoded query parameters. */
  public List<String> selectorParameters() {
    return selectorParameters(labelSelector, fieldSelector);
  }

  public static List<String> selectorParameters(String labelSelector, String fieldSelector) {
    List<String> parameters = new ArrayList<>();
    if (!labelSelector.isEmpty()) {
      parameters.add("labelSelector=" + URLEncoder.encode(labelSelector, UTF_8));
    }
    if (!fieldSelector.isEmpty()) {
      parameters.add("fieldSelector=" + URLEncoder.encode(fieldSelector, UTF_8));
    }
    return parameters;
  }
}
