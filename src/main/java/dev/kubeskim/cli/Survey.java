package dev.kubeskim.cli;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.config.Members;
import dev.kubeskim.config.ResourceEntry;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.Unmatched;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.meta.Phrases;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.ServiceAccount;
import dev.kubeskim.meta.Wildcard;
import dev.kubeskim.upstream.ClusterReader;
import dev.kubeskim.upstream.ClusterReader.RefusedException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tries the settings on a cluster, one resource after another. It goes on past a mistake, so that
 * one run shows them all.
 */
final class Survey {
  private static final ResourceType NAMESPACES =
      new ResourceType(
          "",
          "v1",
          "namespaces",
          "namespace",
          "Namespace",
          "NamespaceList",
          false,
          List.of(),
          List.of(),
          List.of());

  private final Settings settings;
  private final ClusterReader cluster;
  private final Findings findings;
  private final Rights rights;
  private final TrialList trial;
  private final List<Measurement> measured = new ArrayList<>();
  private final Map<String, ResourceSpec> owners = new HashMap<>();
  private final Map<String, Set<String>> namespacesBySelector = new HashMap<>();

  /** It tests the rights of {@code account} if there is one, and always lists with our own. */
  Survey(
      Settings settings,
      ClusterReader cluster,
      @Nullable ServiceAccount account,
      Findings findings) {
    this.settings = settings;
    this.cluster = cluster;
    this.findings = findings;
    this.rights = new Rights(cluster, account, findings);
    this.trial = new TrialList(cluster, rights, findings);
  }

  /** Gives all that the service would hold, the namespaces of each selector included. */
  List<Measurement> run() throws IOException {
    ApiResources served =
        settings.hasWildcards() ? cluster.served(settings.entries()) : ApiResources.UNKNOWN;
    Members members = Members.of(settings, served);
    for (ResourceEntry entry : settings.entries()) {
      checkWildcards(entry, served, members);
      PathAudit paths = new PathAudit(entry.shared());
      for (ResourceSpec spec : entry.named()) {
        survey(spec, paths);
      }
      for (Members.Member member : members.cached()) {
        if (member.spec().entry().equals(entry.name())) {
          survey(member.spec(), paths);
        }
      }
      paths.report(findings);
    }
    if (!members.pastLimit().isEmpty()) {
      findings.warning(
          "skim.limits.resources: it leaves no room for "
              + Findings.some(
                  members.pastLimit().stream().map(each -> each.spec().name()).toList()));
    }
    if (settings.authenticates()) {
      rights.checkReviews();
    }
    if (settings.skim().fleet().isPresent()) {
      rights.checkLeases(settings.skim().fleet().get().namespace());
    }
    return measured;
  }

  private void checkWildcards(ResourceEntry entry, ApiResources served, Members members) {
    Set<String> missed = Members.missed(settings.entries(), served.unanswered());
    List<Wildcard> inDoubt =
        entry.wildcards().stream()
            .filter(wildcard -> served.starting() || missed.stream().anyMatch(wildcard::covers))
            .toList();
    for (Wildcard wildcard : inDoubt) {
      findings.failure(
          "%s: the cluster's discovery is incomplete for %s; try again"
              .formatted(entry.key("resource"), wildcard));
    }
    if (inDoubt.isEmpty()) {
      Unmatched unmatched = new Unmatched(entry, served.resources());
      unmatched.wildcards().forEach(line -> unknown(entry.shared(), line));
      unmatched.exclusions().forEach(findings::warning);
    }
    for (Members.LeftOut out : members.leftOut()) {
      if (out.entry().equals(entry) && !entry.exclude().matches(out.resource())) {
        findings.warning(out.resource().qualifiedName() + " is not cached: " + out.reason());
      }
    }
  }

  private void unknown(ResourceSpec spec, String line) {
    if (spec.optional()) {
      findings.warning(line + "; it is optional, and is not sized");
    } else {
      findings.mistake(line + "; correct the name, or install the CRD");
    }
  }

  private void survey(ResourceSpec spec, PathAudit paths) throws IOException {
    try {
      ResourceType type = cluster.find(spec);
      if (type == null) {
        String server = settings.skim().upstream().isPresent() ? "upstream" : "cluster";
        unknown(
            spec,
            "%s: the %s does not serve %s"
                .formatted(spec.key("resource"), server, spec.resource()));
      } else if (fits(spec, type)) {
        if (paths.needsSchema()) {
          paths.against(type.qualifiedName(), schemaOf(spec, type));
        }
        measure(spec, type, paths);
      }
    } catch (RefusedException e) {
      String line = "%s: %s: %s".formatted(spec.key("resource"), spec.resource(), e.getMessage());
      if (e.code() == 400 || e.code() == 403 || e.code() == 422) {
        findings.mistake(line);
      } else {
        findings.failure(line);
      }
    }
  }

  /** Whether the service would agree to cache the type under these settings. */
  private boolean fits(ResourceSpec spec, ResourceType type) {
    ResourceSpec owner = owners.putIfAbsent(type.apiVersion() + "/" + type.plural(), spec);
    String refusal = spec.refusalOf(type, owner);
    if (refusal != null) {
      findings.mistake(refusal);
    }
    return refusal == null;
  }

  private Schema schemaOf(ResourceSpec spec, ResourceType type) throws IOException {
    try {
      return Schema.of(cluster.definition(type), type.version());
    } catch (RefusedException e) {
      findings.warning(
          "%s: its paths are not held against the schema of %s: %s"
              .formatted(spec.key("resource"), type.qualifiedName(), e.getMessage()));
      return Schema.UNKNOWN;
    }
  }

  private void measure(ResourceSpec spec, ResourceType type, PathAudit paths) throws IOException {
    CachedResource resource = new CachedResource(spec, Ticker.systemTicker());
    Measurement measurement = trial.of(resource, type, inSelectedNamespaces(spec));
    measured.add(measurement);
    UpstreamShape upstream = cluster.upstream();
    if (upstream != null) {
      // Only warnings: the resources of one entry share its paths, and each may use only some.
      resource
          .shape()
          .behind(List.of(upstream))
          .unsupplied()
          .forEach(line -> findings.warning(line + ", for " + type.qualifiedName()));
    }
    if (measurement.objects() > 0) {
      paths.listed(resource.transform().unseen());
    }
    Long maxBytes = spec.maxBytes();
    if (maxBytes != null && measurement.weight() > maxBytes) {
      findings.mistake(
          "%s: it is %s, but %s needs %s; raise it, or remove it to use the pool"
              .formatted(
                  spec.key("max-bytes"),
                  Phrases.size(maxBytes),
                  type.qualifiedName(),
                  Phrases.size(measurement.weight())));
    }
  }

  private Predicate<StoredObject> inSelectedNamespaces(ResourceSpec spec) throws IOException {
    if (spec.namespaceSelector().isEmpty()) {
      return object -> true;
    }
    Set<String> known = namespacesBySelector.get(spec.namespaceSelector());
    Set<String> selected = known != null ? known : select(spec);
    namespacesBySelector.put(spec.namespaceSelector(), selected);
    return object -> selected.contains(object.namespace());
  }

  private Set<String> select(ResourceSpec spec) throws IOException {
    Set<String> names = new HashSet<>();
    CachedResource namespaces = new CachedResource(spec.ofNamespaces(), Ticker.systemTicker());
    int errors = findings.errors().size();
    measured.add(trial.of(namespaces, NAMESPACES, namespace -> names.add(namespace.name())));
    if (names.isEmpty() && errors == findings.errors().size()) {
      findings.warning(spec.key("namespace-selector") + ": no namespace has these labels");
    }
    return names;
  }
}
