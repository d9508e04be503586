package dev.kubeskim.cache;

import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import org.jspecify.annotations.Nullable;

/** Which objects a read wants: those of one namespace or of all, that match both selectors. */
public record Filter(@Nullable String namespace, LabelSelector labels, FieldSelector fields) {
  public boolean matches(@Nullable StoredObject object) {
    return object != null
        && (namespace == null || namespace.equals(object.namespace()))
        && labels.matches(object)
        && fields.matches(object.json());
  }

  public boolean hasSelectors() {
    return !labels.requirements().isEmpty() || !fields.conditions().isEmpty();
  }
}
