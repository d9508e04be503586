package dev.kubeskim.config;

import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.Wildcard;
import java.util.List;

/**
 * Finds the items of an entry that match nothing in a cluster, and so may be typos. Discovery must
 * have answered in full for the entry's wildcards.
 */
public record Unmatched(ResourceEntry entry, List<ApiResource> served) {
  /**
   * One line for each such wildcard. {@code *.D,*.*.D} is the way to say "all of D", so it is
   * enough that one of the two matches.
   */
  public List<String> wildcards() {
    return entry.wildcards().stream()
        .filter(each -> !matches(each) && !(hasTwin(each) && matches(each.twin())))
        .map(
            each ->
                "%s: the cluster does not serve anything in %s%s"
                    .formatted(entry.key("resource"), each, hasTwin(each) ? "" : hint(each)))
        .toList();
  }

  /** One line for each name in {@code exclude} that leaves nothing out. */
  public List<String> exclusions() {
    List<ApiResource> covered =
        served.stream().filter(each -> entry.resources().covers(each.group())).toList();
    return entry.exclude().names().stream()
        .filter(name -> covered.stream().noneMatch(each -> each.answersInAnyVersionTo(name)))
        .map(name -> entry.key("exclude") + ": the wildcards cover no " + name)
        .toList();
  }

  private boolean matches(Wildcard wildcard) {
    return served.stream().map(ApiResource::group).anyMatch(wildcard::covers);
  }

  private boolean hasTwin(Wildcard wildcard) {
    return entry.wildcards().contains(wildcard.twin());
  }

  private static String hint(Wildcard wildcard) {
    return " (%s is %s)"
        .formatted(wildcard.twin(), wildcard.below() ? "that group itself" : "the groups below it");
  }
}
