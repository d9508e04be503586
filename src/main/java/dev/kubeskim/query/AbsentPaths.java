package dev.kubeskim.query;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kubeskim.cache.Allowance;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.Reach;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.request.Query;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the paths of a query that no object in its reach has. Such a path is often a typo, and its
 * empty answer would read as "all is well". To prove it takes a look at every object, so findings
 * are remembered, and kept current from the change log.
 */
@Singleton
public final class AbsentPaths {
  /** What it counts for to find a store's or a namespace's objects, in bytes of JSON. */
  private static final int LOOKUP_BYTES = 128;

  /** About what a finding takes beside its scope and its text, and for each character of that. */
  private static final int FINDING_BYTES = 300;

  private static final int CHARACTER_BYTES = 16;

  /** With the name of a get or of a selector, nothing is remembered: its objects are few. */
  private record Question(ReadScope scope, @Nullable String namespace, FieldPath path) {}

  private sealed interface Finding {
    LogPositions at();
  }

  /** This object of the view at that index has the path. */
  private record Witness(LogPositions at, int view, ObjectKey key, long fingerprint)
      implements Finding {
    boolean isIn(List<View> views) {
      StoredObject now = views.get(view).snapshot().get(key.namespace(), key.name());
      return now != null && now.fingerprint() == fingerprint;
    }
  }

  /** No object had it at these positions. */
  private record Absence(LogPositions at) implements Finding {}

  private final Cache<Question, Finding> findings =
      Caffeine.newBuilder()
          .maximumWeight(MemoryBudget.PATH_FINDINGS)
          .<Question, Finding>weigher((question, finding) -> weight(question))
          .executor(Runnable::run)
          .build();

  private static int weight(Question question) {
    String text = question.namespace() + "/" + question.path();
    return FINDING_BYTES + question.scope().bytes() + CHARACTER_BYTES * text.length();
  }

  void forget(@Observes Catalog.Retired event) {
    findings.asMap().keySet().removeIf(question -> question.scope().isRetired());
  }

  /**
   * The absent paths, or null if to find them would cost more than is allowed. The cost cannot be
   * foreseen, since the very first object may have them all.
   */
  public @Nullable List<FieldPath> find(
      ReadScope scope, Query query, List<View> views, Cost allowed) {
    List<FieldPath> paths = new ArrayList<>();
    for (Query.Use use : query.uses()) {
      if (!ObjectMeta.ALWAYS_KEPT.contains(use.path()) && !paths.contains(use.path())) {
        paths.add(use.path());
      }
    }
    return paths.isEmpty() || views.isEmpty()
        ? List.of()
        : new Search(scope, query, views, allowed).absentAmong(paths);
  }

  private final class Search {
    private final ReadScope scope;
    private final Query query;
    private final List<View> views;

    /** For each view. They differ only in the namespaces that are allowed. */
    private final List<Reach> reaches = new ArrayList<>();

    private long bytesLeft;

    Search(ReadScope scope, Query query, List<View> views, Cost allowed) {
      this.scope = scope;
      this.query = query;
      this.views = views;
      this.bytesLeft = allowed.most() / Allowance.LOOKUP_EFFORT;
      for (ResourceScope resource : scope.resources()) {
        reaches.addAll(Collections.nCopies(resource.stores().size(), resource.reach(query)));
      }
    }

    @Nullable List<FieldPath> absentAmong(List<FieldPath> paths) {
      List<FieldPath> absent = new ArrayList<>(0);
      for (FieldPath path : paths) {
        Finding finding = reaches.get(0).name() == null ? recall(path) : scan(path);
        if (finding == null) {
          return null;
        } else if (finding instanceof Absence) {
          absent.add(path);
        }
      }
      // Where there are no objects, nothing can be said of any path.
      return absent.isEmpty()
              || IntStream.range(0, views.size()).anyMatch(i -> objects(i).hasNext())
          ? absent
          : List.of();
    }

    private @Nullable Finding recall(FieldPath path) {
      Question question = new Question(scope, reaches.get(0).namespace(), path);
      bytesLeft -= scope.bytes();
      Finding known = findings.getIfPresent(question);
      if (bytesLeft < 0) {
        return null;
      }
      if (known != null && known.at().isAt(views)) {
        return known;
      }
      Finding found = renew(known, path);
      if (found != null) {
        findings.put(question, found);
      }
      return found;
    }

    private @Nullable Finding renew(@Nullable Finding old, FieldPath path) {
      if (old instanceof Witness witness && witness.isIn(views)) {
        return new Witness(
            new LogPositions(views), witness.view(), witness.key(), witness.fingerprint());
      }
      boolean isStillAbsent =
          old instanceof Absence
              && old.at().isUntouched(views, (view, write) -> gains(view, write, path), bytesLeft);
      return isStillAbsent ? new Absence(new LogPositions(views)) : scan(path);
    }

    private boolean gains(View view, Change write, FieldPath path) {
      StoredObject object = write.next();
      return object != null
          && scope.resourceOf(view).reach(query).contains(object)
          && has(object, path);
    }

    /** Null if the bytes run out. */
    private @Nullable Finding scan(FieldPath path) {
      for (int i = 0; i < views.size() && bytesLeft >= 0; i++) {
        for (Iterator<StoredObject> objects = objects(i); bytesLeft >= 0 && objects.hasNext(); ) {
          StoredObject object = objects.next();
          if (has(object, path)) {
            return new Witness(new LogPositions(views), i, object.key(), object.fingerprint());
          }
        }
      }
      return bytesLeft < 0 ? null : new Absence(new LogPositions(views));
    }

    private Iterator<StoredObject> objects(int view) {
      Reach reach = reaches.get(view);
      bytesLeft -= LOOKUP_BYTES * (reach.allowed() == null ? 1L : 1 + reach.allowed().size());
      return reach.objectsOf(views.get(view)).iterator();
    }

    private boolean has(StoredObject object, FieldPath path) {
      bytesLeft -= object.json().length;
      return path.existsIn(JsonValue.of(object.json()));
    }
  }
}
