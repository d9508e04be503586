package dev.kubeskim.forward;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.request.RequestInfo;
import dev.kubeskim.selector.Condition;
import dev.kubeskim.selector.FieldSelector;
import java.util.List;
import java.util.Set;

/**
 * A cache selects on any field, so a misspelt {@code status.phas!=Running} matches every object.
 * The apiserver refuses it, and {@code kubectl delete --field-selector} relies on that.
 */
final class SelectableFields {
  /** Those that the apiserver selects on, and that clients are known to negate or leave empty. */
  private static final Set<String> BUILT_IN =
      Set.of(
          "events type",
          "events reason",
          "namespaces status.phase",
          "pods spec.nodeName",
          "pods status.phase",
          "secrets type",
          "services spec.clusterIP",
          "services spec.type");

  private SelectableFields() {}

  /** Whether a term would match objects that lack its field, and that field is not known to be. */
  static boolean mayBeTypo(RequestInfo read, ResourceSpec cache) {
    for (Condition term : read.fields().conditions()) {
      if (term.holds(List.of(JsonValue.MISSING))
          && !List.of(ObjectMeta.NAME, ObjectMeta.NAMESPACE).contains(term.path())
          && !BUILT_IN.contains(read.path().qualifiedName() + " " + term.path())
          && !cache.indexes().contains(term.path())
          && !FieldSelector.parse(cache.fieldSelector()).conditions().contains(term)) {
        return true;
      }
    }
    return false;
  }
}
