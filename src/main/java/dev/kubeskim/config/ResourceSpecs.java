package dev.kubeskim.config;

import static dev.kubeskim.config.SettingValues.parse;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.selector.LabelSelector;
import java.util.List;

/** Parses how the resources of one entry are cached, and checks that those settings agree. */
final class ResourceSpecs {
  private ResourceSpecs() {}

  static ResourceSpec read(
      String name, ResourceName resource, SkimConfig.Resource set, SkimConfig running) {
    return check(spec(name, resource, set, running));
  }

  private static ResourceSpec spec(
      String name, ResourceName resource, SkimConfig.Resource set, SkimConfig running) {
    String key = "skim.resources." + name + ".";
    parse(key + "label-selector", set.labelSelector(), LabelSelector::parse);
    parse(key + "namespace-selector", set.namespaceSelector(), LabelSelector::parse);
    return new ResourceSpec(
        name,
        name,
        resource,
        parse(key + "namespaces", set.namespaces(), SettingValues::namespaces).orElse(List.of()),
        set.optionalNamespaces(),
        set.namespaceSelector().orElse(""),
        set.labelSelector().orElse(""),
        parse(key + "field-selector", set.fieldSelector(), SettingValues::fields).orElse(""),
        new Retention(
            parse(key + "keep", set.keep(), SettingValues::plainPaths).orElse(List.of()),
            parse(key + "drop", set.drop(), SettingValues::plainPaths).orElse(List.of()),
            stripped(set, running.forward())),
        parse(key + "indexes", set.indexes(), FieldPath::parseList).orElse(List.of()),
        set.skipUnchanged(),
        set.optional(),
        set.persist().orElse(null),
        set.maxBytes().orElse(null),
        running.heartbeat());
  }

  /** The apiserver keeps an object's managedFields when an update has none, but no annotation. */
  private static Retention.Bookkeeping stripped(SkimConfig.Resource set, Forwarding forward) {
    if (!set.stripBookkeeping()) {
      return Retention.Bookkeeping.NONE;
    }
    return forward == Forwarding.ALL
        ? Retention.Bookkeeping.MANAGED_FIELDS
        : Retention.Bookkeeping.ALL;
  }

  private static ResourceSpec check(ResourceSpec spec) {
    if (!spec.namespaceSelector().isEmpty() && !spec.namespaces().isEmpty()) {
      throw new SettingsException(
          spec.key("namespace-selector"), "it cannot go with namespaces; set only one of them");
    }
    if (spec.optionalNamespaces() && spec.namespaces().isEmpty()) {
      throw new SettingsException(
          spec.key("optional-namespaces"),
          "it applies to " + spec.key("namespaces") + "; set that");
    }
    for (FieldPath dropped : spec.retention().drop()) {
      for (FieldPath kept : ObjectMeta.ALWAYS_KEPT) {
        if (dropped.isWithin(kept) || kept.isWithin(dropped)) {
          throw new SettingsException(
              spec.key("drop"), kept + " is always kept; remove " + dropped);
        }
      }
    }
    for (FieldPath indexed : spec.indexes()) {
      String setting = spec.retention().hides(indexed);
      if (setting != null) {
        throw new SettingsException(
            spec.key("indexes"),
            indexed + " is trimmed away by " + spec.key(setting) + "; keep it, or do not index it");
      }
    }
    return spec;
  }
}
