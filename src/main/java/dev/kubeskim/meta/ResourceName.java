package dev.kubeskim.meta;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.SyntaxException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A resource as kubectl takes it, in lower case: {@code name[[.version].group]}.
 *
 * <p>Any word can be a version, and any can begin a group. So {@code kilns.v2.works.example} may be
 * in {@code works.example} or in {@code v2.works.example}, and only discovery can tell.
 *
 * @param name a plural, a singular, a kind or a short name
 * @param qualifier what follows the first dot; empty if nothing does
 */
public record ResourceName(String name, String qualifier) {
  private static final Pattern FORM =
      Pattern.compile(
          "([a-z][a-z0-9-]*)(?:\\.([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?|[a-z][a-z0-9-]*\\.)?)?");
  private static final Pattern VERSIONED = Pattern.compile("v\\d+(?:(?:alpha|beta)\\d+)?\\.(.+)");

  /**
   * One way to read the qualifier.
   *
   * @param version null for whichever has the resource
   * @param anyGroup whether the name gives no group, so that any will do
   */
  public record Reading(@Nullable String version, String group, boolean anyGroup) {
    public boolean allows(String otherGroup, String otherVersion) {
      return (anyGroup || group.equals(otherGroup))
          && (version == null || version.equals(otherVersion));
    }
  }

  /** The name that the apiserver's messages use, such as {@code releases.fleet.example.com}. */
  public static String qualified(String plural, String group) {
    return group.isEmpty() ? plural : plural + "." + group;
  }

  /** Parses a name, or throws {@link SyntaxException}. */
  public static ResourceName parse(String text) {
    Matcher parts = FORM.matcher(text.toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw new SyntaxException(
          Json.cite(text) + " is not a resource; write PLURAL.GROUP or PLURAL.VERSION.GROUP");
    }
    String qualifier = parts.group(2) == null ? "" : parts.group(2);
    // kubectl insists on the last dot of "pods.v1.", which is easily left out.
    return new ResourceName(parts.group(1), qualifier.equals("v1") ? "v1." : qualifier);
  }

  /**
   * In kubectl's order: as VERSION.GROUP, and as GROUP. kubectl goes on to the beginning of a
   * group, which would cache a stranger's resource whenever the one that is meant is not installed.
   */
  public List<Reading> readings() {
    List<Reading> readings = new ArrayList<>();
    int dot = qualifier.indexOf('.');
    if (dot >= 0) {
      String group = qualifier.substring(dot + 1);
      readings.add(new Reading(qualifier.substring(0, dot), group, group.isEmpty()));
    }
    if (!qualifier.endsWith(".")) {
      readings.add(new Reading(null, qualifier, qualifier.isEmpty()));
    }
    return readings;
  }

  /** Whether a resource in this group and version could be the one meant. */
  public boolean allows(String group, String version) {
    return readings().stream().anyMatch(reading -> reading.allows(group, version));
  }

  /** Whether the resource that it means could be in one of these groups. */
  public boolean mayBeIn(Predicate<String> groups) {
    return readings().stream()
        .anyMatch(reading -> reading.anyGroup() || groups.test(reading.group()));
  }

  /** Whether it gives no group, so that only the whole of discovery can tell which it means. */
  public boolean fitsAnyGroup() {
    return readings().get(0).anyGroup();
  }

  /**
   * {@code kilns.works.example} for {@code kilns.v2.works.example}. Only a word that looks like a
   * version is taken out, and only before a group. Any other name is returned as it is.
   */
  public ResourceName inAnyVersion() {
    Matcher parts = VERSIONED.matcher(qualifier);
    return parts.matches() ? new ResourceName(name, parts.group(1)) : this;
  }

  @Override
  public String toString() {
    return qualifier.isEmpty() ? name : name + "." + qualifier;
  }
}
