package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The checked settings of one cached resource.
 *
 * @param name the NAME in {@code skim.resources.NAME}
 * @param namespaces empty for all
 * @param labelSelector as it is sent upstream; empty for none, like {@code fieldSelector}
 * @param persist null if it is not set
 */
public record ResourceSpec(
    String name,
    ResourceName resource,
    List<String> namespaces,
    String labelSelector,
    String fieldSelector,
    Retention retention,
    List<FieldPath> indexes,
    boolean skipUnchanged,
    boolean optional,
    @Nullable Boolean persist,
    long maxBytes,
    Duration heartbeat) {

  /** The full name of one of this resource's settings. */
  public String key(String setting) {
    return "skim.resources." + name + "." + setting;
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

  public boolean hasSelectors() {
    return !labelSelector.isEmpty() || !fieldSelector.isEmpty();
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
