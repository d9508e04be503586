package dev.kubeskim.peer;

import jakarta.ws.rs.BadRequestException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A request's label and field selectors.
 *
 * @param label the first {@code key=value} term, for the label index
 * @param namespace the selected namespace, for the namespace index
 */
record Selector(
    @Nullable String label, @Nullable String namespace, List<Predicate<Release>> terms) {

  /**
   * Takes label terms {@code key=value} and {@code !key}, and one term on the phase or the
   * namespace.
   */
  static Selector parse(@Nullable String labelSelector, @Nullable String fieldSelector) {
    List<Predicate<Release>> terms = new ArrayList<>();
    String namespace = null;
    if (fieldSelector != null) {
      String[] pair = pair(fieldSelector);
      String value = pair[1];
      switch (pair[0]) {
        case "status.phase" -> terms.add(release -> value.equals(release.phase()));
        case "metadata.namespace" -> {
          namespace = value;
          terms.add(release -> value.equals(release.getMetadata().getNamespace()));
        }
        default -> throw new BadRequestException("unsupported field: " + pair[0]);
      }
    }
    String label = null;
    if (labelSelector != null) {
      for (String term : labelSelector.split(",", -1)) {
        if (term.startsWith("!")) {
          String key = term.substring(1);
          terms.add(release -> !release.getMetadata().getLabels().containsKey(key));
        } else {
          String[] pair = pair(term);
          if (label == null) {
            label = term;
          } else {
            terms.add(release -> pair[1].equals(release.getMetadata().getLabels().get(pair[0])));
          }
        }
      }
    }
    return new Selector(label, namespace, terms);
  }

  /** Whether a release meets every term but {@link #label}, which the index has seen to. */
  boolean matches(Release release) {
    for (Predicate<Release> term : terms) {
      if (!term.test(release)) {
        return false;
      }
    }
    return true;
  }

  private static String[] pair(String term) {
    String[] pair = term.split("=", -1);
    if (pair.length != 2 || pair[0].endsWith("!")) {
      throw new BadRequestException("unsupported term: " + term);
    }
    return pair;
  }
}
