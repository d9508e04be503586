package dev.kubeskim.meta;

import dev.kubeskim.json.JsonValue;
import java.math.BigDecimal;
import java.util.List;

/**
 * What the apiserver says about a resource.
 *
 * @param columns the CRD's printer columns; none only for a built-in type or an unreadable CRD
 */
public record ResourceType(
    String group,
    String version,
    String plural,
    String singular,
    String kind,
    String listKind,
    boolean namespaced,
    List<String> shortNames,
    List<String> categories,
    List<PrinterColumn> columns) {

  /** One of a CRD's {@code additionalPrinterColumns}. */
  public record PrinterColumn(
      String name, String type, String format, String description, int priority, String jsonPath) {
    /** What the apiserver gives a CRD that has none. */
    public static final PrinterColumn AGE =
        new PrinterColumn(
            "Age", "date", "", "The time since it was created.", 0, ".metadata.creationTimestamp");

    public static PrinterColumn of(JsonValue column) {
      BigDecimal priority = column.get("priority").number();
      return new PrinterColumn(
          column.get("name").text(),
          column.get("type").text(),
          column.get("format").text(),
          column.get("description").text(),
          priority == null ? 0 : priority.intValue(),
          column.get("jsonPath").text());
    }
  }

  public String apiVersion() {
    return group.isEmpty() ? version : group + "/" + version;
  }

  /** The name that the apiserver's messages use, such as {@code releases.fleet.example.com}. */
  public String qualifiedName() {
    return ResourceName.qualified(plural, group);
  }

  public boolean isServedAt(String otherGroup, String otherVersion, String otherPlural) {
    return plural.equals(otherPlural) && group.equals(otherGroup) && version.equals(otherVersion);
  }

  /** Whether it is that resource, in whichever version. */
  public boolean isVersionOf(String otherGroup, String otherPlural) {
    return isServedAt(otherGroup, version, otherPlural);
  }

  public boolean isServedAs(ResourceType other) {
    return isServedAt(other.group, other.version, other.plural);
  }
}
