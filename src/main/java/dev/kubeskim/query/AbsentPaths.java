package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Reach;
import dev.kubeskim.cache.Store;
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
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Finds the paths of a query that no object in its reach has. Such a path is often a typo, and its
 * empty answer would read as "all is well". To prove it takes a look at every object, so findings
 * are remembered, and kept current from the change log.
 */
@Singleton
public final class AbsentPaths {
  /** How much JSON an event loop may look through. */
  private static final long QUICK_BYTES = Cost.TRIVIAL.most() / Cost.LOOKUP_EFFORT / 2;

  /** What a look at a store counts for, before any of its objects. */
  private static final int STORE_BYTES = 256;

  private record Question(Store store, Reach reach, FieldPath path) {}

  /**
   * The answer to a question.
   *
   * @param witness an object that has the path, or null if none does
   */
  private record Finding(@Nullable ObjectKey witness, AtomicReference<LogPositions> validAt) {}

  private enum Answer {
    PRESENT,
    ABSENT,
    TOO_LONG_TO_FIND
  }

  private final Cache<Question, Finding> findings =
      Caffeine.newBuilder()
          .maximumWeight(MemoryBudget.PATH_FINDINGS)
          .<Question, Finding>weigher((question, finding) -> weight(question))
          .executor(Runnable::run)
          .build();

  private static int weight(Question question) {
    Set<String> allowed = question.reach().allowed();
    return 400
        + Query.BYTES_A_CHARACTER * question.path().toString().length()
        + Objects.toString(question.reach().namespace(), "").length()
        + (allowed == null ? 0 : ReadScope.ENTRY_BYTES * allowed.size());
  }

  void forget(@Observes Catalog.Retired event) {
    findings.asMap().keySet().removeIf(question -> question.store().resource().isRetired());
  }

  /** The absent paths, or null if finding them is too long for an event loop. */
  public @Nullable List<FieldPath> findIfQuick(ReadScope scope, Query query, List<View> views) {
    return new Search(QUICK_BYTES).absent(scope, query, views);
  }

  /** The same however long it takes. */
  public List<FieldPath> find(ReadScope scope, Query query, List<View> views) {
    return requireNonNull(new Search(Long.MAX_VALUE).absent(scope, query, views));
  }

  /** The most that {@link #find} takes. */
  public static Cost cost(Query query, List<View> views) {
    long bytes = views.stream().mapToLong(view -> view.snapshot().bytes()).sum();
    return Cost.of(bytes * Cost.LOOKUP_EFFORT * query.uses().size());
  }

  private final class Search {
    private long bytesLeft;

    Search(long bytes) {
      this.bytesLeft = bytes;
    }

    @Nullable List<FieldPath> absent(ReadScope scope, Query query, List<View> views) {
      List<FieldPath> paths = new ArrayList<>();
      for (Query.Use use : query.uses()) {
        if (!ObjectMeta.IDENTITY.contains(use.path()) && !paths.contains(use.path())) {
          paths.add(use.path());
        }
      }
      boolean hasObjects = false;
      for (int i = 0; i < views.size() && !paths.isEmpty(); i++) {
        View view = views.get(i);
        Reach reach = scope.resourceOf(view).reach(query);
        for (Iterator<FieldPath> each = paths.iterator(); each.hasNext(); ) {
          Answer answer = answer(new Question(view.store(), reach, each.next()), view);
          if (answer == Answer.TOO_LONG_TO_FIND) {
            return null;
          } else if (answer == Answer.PRESENT) {
            each.remove();
          }
        }
        hasObjects = hasObjects || (!paths.isEmpty() && reach.objectsOf(view).iterator().hasNext());
      }
      // Where there are no objects, nothing can be said of any path.
      return hasObjects ? paths : List.of();
    }

    private Answer answer(Question question, View view) {
      Set<String> allowed = question.reach().allowed();
      bytesLeft -= STORE_BYTES + (allowed == null ? 0 : allowed.size());
      // The few objects of one name are not worth remembering.
      boolean isRemembered = question.reach().name() == null;
      Finding known = isRemembered ? findings.getIfPresent(question) : null;
      if (bytesLeft >= 0 && known != null && stillHolds(known, question, view)) {
        return known.witness() == null ? Answer.ABSENT : Answer.PRESENT;
      }
      bytesLeft -= allowed == null ? 0 : (long) STORE_BYTES * allowed.size();
      ObjectKey witness = null;
      Iterator<StoredObject> objects = question.reach().objectsOf(view).iterator();
      while (witness == null && bytesLeft >= 0 && objects.hasNext()) {
        StoredObject object = objects.next();
        witness = has(object, question) ? object.key() : null;
      }
      if (witness == null && bytesLeft < 0) {
        return Answer.TOO_LONG_TO_FIND;
      }
      if (isRemembered) {
        findings.put(
            question, new Finding(witness, new AtomicReference<>(new LogPositions(List.of(view)))));
      }
      return witness == null ? Answer.ABSENT : Answer.PRESENT;
    }

    private boolean stillHolds(Finding finding, Question question, View view) {
      List<View> views = List.of(view);
      LogPositions validAt = requireNonNull(finding.validAt().get());
      if (validAt.isAt(views)) {
        return true;
      }
      ObjectKey witness = finding.witness();
      boolean holds =
          witness != null
              ? has(view.snapshot().get(witness.namespace(), witness.name()), question)
              : validAt.isUntouched(
                  views, (unused, write) -> has(write.next(), question), bytesLeft);
      if (holds) {
        finding.validAt().set(new LogPositions(views));
      }
      return holds;
    }

    private boolean has(@Nullable StoredObject object, Question question) {
      if (object == null || !question.reach().contains(object)) {
        return false;
      }
      bytesLeft -= object.json().length;
      return question.path().existsIn(JsonValue.of(object.json()));
    }
  }
}
