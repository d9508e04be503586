package dev.kubeskim.cache;

import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Which objects a read wants: those of one namespace or of all, that match both selectors. */
public record Filter(@Nullable String namespace, LabelSelector labels, FieldSelector fields) {
  /** The one namespace that a read is confined to: its path's, or else its field selector's. */
  public static @Nullable String onlyNamespace(@Nullable String ofPath, FieldSelector fields) {
    return ofPath != null ? ofPath : fields.required(ObjectMeta.NAMESPACE);
  }

  public @Nullable String onlyNamespace() {
    return onlyNamespace(namespace, fields);
  }

  public boolean matches(@Nullable StoredObject object) {
    return object != null && matchesApartFromFields(object) && fields.matches(object.json());
  }

  boolean matchesApartFromFields(StoredObject object) {
    return (namespace == null || namespace.equals(object.namespace())) && labels.matches(object);
  }

  /** The filter as it is at one moment. */
  public Filter at(Instant now) {
    return fields.dependsOnTime() ? new Filter(namespace, labels, fields.at(now)) : this;
  }

  public boolean hasSelectors() {
    return !labels.requirements().isEmpty() || !fields.conditions().isEmpty();
  }
}
