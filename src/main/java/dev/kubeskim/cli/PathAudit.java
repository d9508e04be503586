package dev.kubeskim.cli;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Transform.SettingPath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Holds one entry's paths against its resources. They share the paths, so one that suits any of
 * them is no mistake.
 */
final class PathAudit {
  private final ResourceSpec shared;
  private final List<SettingPath> paths = new ArrayList<>();
  private final Map<SettingPath, String> objections = new HashMap<>();
  private final Set<SettingPath> possible = new HashSet<>();
  private final Set<SettingPath> seen = new HashSet<>();
  private int schemas;
  private boolean hasObjects;

  PathAudit(ResourceSpec shared) {
    this.shared = shared;
    shared.retention().keep().forEach(path -> paths.add(new SettingPath("keep", path)));
    shared.retention().drop().forEach(path -> paths.add(new SettingPath("drop", path)));
    shared.indexes().forEach(path -> paths.add(new SettingPath("indexes", path)));
  }

  /** Whether a further schema could change the verdict. */
  boolean needsSchema() {
    return !possible.containsAll(paths);
  }

  void against(String resource, Schema schema) {
    schemas++;
    for (SettingPath path : paths) {
      String why = schema.rulesOut(path.path());
      if (why == null) {
        possible.add(path);
      } else {
        objections.putIfAbsent(path, resource + ": " + why);
      }
    }
  }

  /** Notes a resource that has objects, and the paths that none of those had. */
  void listed(List<SettingPath> unseen) {
    hasObjects = true;
    paths.stream().filter(path -> !unseen.contains(path)).forEach(seen::add);
  }

  void report(Findings findings) {
    for (SettingPath path : paths) {
      String subject = shared.key(path.setting()) + ": " + path.path();
      if (objections.containsKey(path) && !possible.contains(path)) {
        String by = schemas == 1 ? "the schema of" : "all " + schemas + " schemas, such as that of";
        findings.mistake("%s is ruled out by %s %s".formatted(subject, by, objections.get(path)));
      } else if (hasObjects && !seen.contains(path)) {
        findings.warning(subject + " matches no object. Is it a typo?");
      }
    }
  }
}
