package dev.kubeskim.meta;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.SyntaxException;
import java.util.Comparator;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Every resource of a group, or of the groups below a domain. None covers the core group, so none
 * brings in Secrets or Pods.
 *
 * @param below false for {@code *.DOMAIN}; true for {@code *.*.DOMAIN}, which leaves out the group
 *     that is called DOMAIN itself
 */
public record Wildcard(String domain, boolean below) {
  /** Of two that cover one group, the lesser covers nothing that the greater does not. */
  public static final Comparator<Wildcard> NARROWEST_FIRST =
      Comparator.comparing(Wildcard::below).thenComparing(each -> -each.domain.length());

  private static final Pattern FORM = Pattern.compile("\\*\\.(\\*\\.)?([a-z0-9][a-z0-9.-]{0,252})");
  private static final Pattern EVERYTHING = Pattern.compile("[*.]+");
  private static final Pattern CORE = Pattern.compile("\\*\\.(core|v1\\.?|v1\\.core)");
  private static final Pattern EMPTY_WORD = Pattern.compile("[.-]\\.|\\.-|[.-]$");

  /** Parses a wildcard, or throws {@link SyntaxException}. */
  public static Wildcard parse(String text) {
    String lower = text.toLowerCase(Locale.ROOT);
    Matcher parts = FORM.matcher(lower);
    String problem;
    if (EVERYTHING.matcher(lower).matches()) {
      problem = "would be the whole cluster, Secrets included; write *.GROUP or *.*.DOMAIN";
    } else if (CORE.matcher(lower).matches()) {
      problem = "would be the core group, Secrets included; list its resources by name";
    } else if (!parts.matches() || EMPTY_WORD.matcher(lower).find()) {
      problem = "is not a wildcard; write *.GROUP, or *.*.DOMAIN for every group below a domain";
    } else {
      return new Wildcard(parts.group(2), parts.group(1) != null);
    }
    throw new SyntaxException(Json.cite(text) + " " + problem);
  }

  public boolean covers(String group) {
    return below ? group.endsWith("." + domain) : group.equals(domain);
  }

  /** The other form for the same domain. */
  public Wildcard twin() {
    return new Wildcard(domain, !below);
  }

  /** Whether some group could be covered by both. */
  public boolean overlaps(Wildcard other) {
    return equals(other) || isWithin(other) || other.isWithin(this);
  }

  private boolean isWithin(Wildcard other) {
    return other.below && other.covers(domain);
  }

  @Override
  public String toString() {
    return (below ? "*.*." : "*.") + domain;
  }
}
