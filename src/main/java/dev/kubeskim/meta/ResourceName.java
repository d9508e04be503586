package dev.kubeskim.meta;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.SyntaxException;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A resource as kubectl takes it, in lower case: {@code name[[.version].group]}, where the name is
 * a plural, a singular, a kind or a short name.
 *
 * @param group null for whichever group has the name; empty for the core group
 * @param version null for the preferred one
 */
public record ResourceName(String name, @Nullable String version, @Nullable String group) {
  private static final Pattern FORM =
      Pattern.compile(
          "([a-z][a-z0-9-]*)(?:\\.(v\\d+(?:(?:alpha|beta)\\d+)?)(?=\\.|$))?"
              + "(?:\\.([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)?)?");

  /** Parses a name, or throws {@link SyntaxException}. */
  public static ResourceName parse(String text) {
    Matcher parts = FORM.matcher(text.toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw new SyntaxException(
          Json.cite(text) + " is not a resource; write PLURAL.GROUP or PLURAL.VERSION.GROUP");
    }
    String group = parts.group(3) == null && text.contains(".") ? "" : parts.group(3);
    return new ResourceName(parts.group(1), parts.group(2), group);
  }

  /** Whether a resource in this group and version could be the one meant. */
  public boolean allows(String otherGroup, String otherVersion) {
    return (group == null || group.equals(otherGroup))
        && (version == null || version.equals(otherVersion));
  }

  /** Whether the two can be seen to mean one resource without asking a cluster. */
  public boolean overlaps(ResourceName other) {
    return name.equals(other.name)
        && Objects.equals(group, other.group)
        && (version == null || other.version == null || version.equals(other.version));
  }

  @Override
  public String toString() {
    return name
        + (version == null ? "" : "." + version)
        + (group == null || group.isEmpty() ? "" : "." + group);
  }
}
