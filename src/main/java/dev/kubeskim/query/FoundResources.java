package dev.kubeskim.query;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.ResourceSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The resources that one list over several has come to. It is for the request's event loop. */
public final class FoundResources {
  private final Catalog catalog;
  private final ResourceSet asked;
  private final boolean inNamespace;
  private final List<CachedResource> resources;

  // While these two stay the same, so does what is found.
  private Catalog.Edition edition;
  private List<CachedResource> absent;

  /** Finds them, or throws the reason why one would be missing. */
  public FoundResources(Catalog catalog, ResourceSet asked, boolean inNamespace) {
    this.catalog = catalog;
    this.asked = asked;
    this.inNamespace = inNamespace;
    Catalog.Edition now = catalog.edition();
    this.edition = now;
    this.absent = absentIn(now);
    this.resources = ResourceSetFinder.find(now, asked, inNamespace);
  }

  public List<CachedResource> resources() {
    return resources;
  }

  /** Whether the same request would now find others, or be refused. */
  public boolean haveChanged() {
    Catalog.Edition now = catalog.edition();
    List<CachedResource> absentNow = absentIn(now);
    if (now.equals(edition) && absentNow.equals(absent)) {
      return false;
    }
    try {
      if (!ResourceSetFinder.find(now, asked, inNamespace).equals(resources)) {
        return true;
      }
    } catch (StatusException refusal) {
      return true;
    }
    edition = now;
    absent = absentNow;
    return false;
  }

  private static List<CachedResource> absentIn(Catalog.Edition now) {
    return now.resources().stream().filter(ResourceSetFinder::isAbsent).toList();
  }

  /** Why a wildcard may cover more than is cached, or null if there is no doubt. */
  public @Nullable String doubt() {
    return ResourceSetFinder.doubt(catalog.edition().membership(), asked);
  }
}
