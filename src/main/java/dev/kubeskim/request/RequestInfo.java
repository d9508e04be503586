package dev.kubeskim.request;

import dev.kubeskim.cache.ChainHeader;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceAttributes;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.selector.Condition;
import dev.kubeskim.selector.FieldSelector;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * As much of a request as authorization needs.
 *
 * @param fields the field selector of a list or watch, which may name the one object wanted
 */
public record RequestInfo(ResourcePath path, Verb verb, FieldSelector fields) {
  /** For a read, with the verb that its {@link Target} has. */
  static RequestInfo of(ResourcePath path, Verb verb, QueryParameters parameters) {
    if (verb == Verb.GET) {
      return new RequestInfo(path, verb, FieldSelector.EVERYTHING);
    }
    if (!path.watch()) {
      // Unlike the apiserver, a cache refuses a value that is neither true nor false.
      parameters.flag("watch");
    }
    boolean named = !path.name().isEmpty();
    FieldSelector given =
        parameters.parsed("fieldSelector", FieldSelector::parse, FieldSelector.EVERYTHING);
    return new RequestInfo(
        path,
        verb,
        named ? given.and(new Condition.Equality(ObjectMeta.NAME, path.name(), false)) : given);
  }

  /** The one namespace that its path or its field selector confines it to, if any. */
  public @Nullable String onlyNamespace() {
    return Filter.onlyNamespace(path.namespace().isEmpty() ? null : path.namespace(), fields);
  }

  /** The namespaces that {@code metadata.namespace in (a,b)} confines it to, if it has that. */
  public @Nullable Set<String> namespaceChoices() {
    return fields.choices(ObjectMeta.NAMESPACE);
  }

  /** What the apiserver would ask its authorizer about this request. */
  public ResourceAttributes attributes() {
    // The apiserver counts a Namespace object as lying in itself.
    boolean isNamespace = path.namespace().isEmpty() && path.resource().equals("namespaces");
    return new ResourceAttributes(
        verb.toString(),
        path.group(),
        path.version(),
        path.resource(),
        path.subresource(),
        isNamespace ? path.name() : path.namespace(),
        path.name().isEmpty() ? selectedName() : path.name());
  }

  /** The same for a chained kube-skim, whose probe selects one name and speaks for all. */
  public ResourceAttributes attributesInChain() {
    boolean isProbe = path.name().isEmpty() && selectedName().equals(ChainHeader.PROBED_NAME);
    return isProbe ? attributes().ofAnyName() : attributes();
  }

  private String selectedName() {
    String name = fields.required(ObjectMeta.NAME);
    return name != null && ResourcePath.isSegment(name) ? name : "";
  }
}
