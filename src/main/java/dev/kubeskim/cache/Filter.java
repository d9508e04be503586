package dev.kubeskim.cache;

import dev.kubeskim.meta.ObjectMeta;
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

  /** Whether an edit can change whether an object matches. None changes a name or a namespace. */
  public boolean dependsOnContent() {
    return !labels.requirements().isEmpty()
        || fields.conditions().stream()
            .map(FieldSelector.Condition::path)
            .anyMatch(path -> !path.equals(ObjectMeta.NAME) && !path.equals(ObjectMeta.NAMESPACE));
  }

  public boolean hasSelectors() {
    return !labels.requirements().isEmpty() || !fields.conditions().isEmpty();
  }
}
