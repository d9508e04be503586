package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An immutable map from terms to the objects that have them, each set in key order.
 *
 * @param heapBytes what the terms take, without the objects' places in their sets
 */
record Index(
    Function<StoredObject, Collection<Term>> termsOf,
    SortedTree<Index.Posting> postings,
    long heapBytes) {
  record Posting(Term term, SortedTree<StoredObject> objects) {}

  private static final Comparator<Posting> TERM_ORDER = (a, b) -> a.term().compareTo(b.term());

  /** Indexes objects in any order, by terms of which each has no two equal. */
  static final class Builder {
    private record Members(Term term, List<StoredObject> objects) {}

    private final Function<StoredObject, Collection<Term>> termsOf;
    private final Map<Term, Members> byTerm = new HashMap<>();
    private final Set<String> keys = new HashSet<>();
    private long heapBytes;
    private long sharedBytes;

    Builder(Function<StoredObject, Collection<Term>> termsOf) {
      this.termsOf = termsOf;
    }

    /** Where the earlier index has an equal term, that one is used. */
    void add(StoredObject object, @Nullable Index earlier) {
      for (Term term : termsOf.apply(object)) {
        Members members = byTerm.get(term);
        if (members == null) {
          Posting old = earlier == null ? null : earlier.find(term);
          members = new Members(old == null ? term : old.term(), new ArrayList<>(1));
          byTerm.put(members.term(), members);
          heapBytes += HeapCost.of(term) + (keys.add(term.key()) ? HeapCost.of(term.key()) : 0);
          sharedBytes += old == null ? 0 : HeapCost.alone(term);
        }
        members.objects().add(object);
      }
    }

    /** Its own copy of a term that it has been given. */
    Term known(Term term) {
      return requireNonNull(byTerm.get(term)).term();
    }

    long heapBytes() {
      return heapBytes;
    }

    /** The most that it takes beside the earlier index. */
    long ownBytes() {
      long entries = (long) byTerm.size() + keys.size();
      return heapBytes - sharedBytes + HeapCost.SCAFFOLD_OF_TERM * entries;
    }

    /** Empties the builder as it goes, so that no term is held in both forms. */
    Index build() {
      List<Posting> postings = new ArrayList<>(byTerm.size());
      for (Iterator<Members> all = byTerm.values().iterator(); all.hasNext(); all.remove()) {
        Members members = all.next();
        members.objects().sort(StoredObject.KEY_ORDER);
        postings.add(new Posting(members.term(), SortedTree.ofSorted(members.objects())));
      }
      postings.sort(TERM_ORDER);
      return new Index(termsOf, SortedTree.ofSorted(postings), heapBytes);
    }
  }

  SortedTree<StoredObject> get(Term term) {
    return posting(term).objects();
  }

  /** The index's own copy of the term, if it has one. */
  Term known(Term term) {
    return posting(term).term();
  }

  /** The postings of every value of the key, or null if there are more than {@code most}. */
  @Nullable List<Posting> withKey(String key, int most) {
    int from = postings.countUpTo(posting -> posting.term().key().compareTo(key) < 0 ? -1 : 1);
    int to = postings.countUpTo(posting -> posting.term().key().compareTo(key));
    if (to - from > most) {
      return null;
    }
    List<Posting> found = new ArrayList<>(to - from);
    postings.iterator(from, to).forEachRemaining(found::add);
    return found;
  }

  /** The index after one object is added, replaced or removed. */
  Index replace(@Nullable StoredObject previous, @Nullable StoredObject next) {
    Index updated = this;
    Set<Term> left = new HashSet<>(previous == null ? List.of() : termsOf.apply(previous));
    if (next != null) {
      for (Term term : termsOf.apply(next)) {
        left.remove(term);
        updated =
            updated.update(term, objects -> objects.with(next, previous, StoredObject.KEY_ORDER));
      }
    }
    if (previous != null) {
      for (Term term : left) {
        updated =
            updated.update(term, objects -> objects.without(previous, StoredObject.KEY_ORDER));
      }
    }
    return updated;
  }

  private Index update(Term term, UnaryOperator<SortedTree<StoredObject>> change) {
    Posting before = posting(term);
    Posting after = new Posting(before.term(), change.apply(before.objects()));
    if (after.objects().size() == 0) {
      SortedTree<Posting> rest = postings.without(after, TERM_ORDER);
      return new Index(termsOf, rest, heapBytes - costAmong(rest, term));
    }
    long growth = before.objects().size() == 0 ? costAmong(postings, term) : 0;
    return new Index(termsOf, postings.with(after, before, TERM_ORDER), heapBytes + growth);
  }

  /** What a term adds to others, with which it may share its key. */
  private static long costAmong(SortedTree<Posting> others, Term term) {
    return HeapCost.of(term) + (hasKey(others, term.key()) ? 0 : HeapCost.of(term.key()));
  }

  boolean hasKey(String key) {
    return hasKey(postings, key);
  }

  private static boolean hasKey(SortedTree<Posting> postings, String key) {
    return postings.find(posting -> posting.term().key().compareTo(key)) != null;
  }

  private Posting posting(Term term) {
    Posting found = find(term);
    return found != null ? found : new Posting(term, SortedTree.empty());
  }

  private @Nullable Posting find(Term term) {
    return postings.find(posting -> posting.term().compareTo(term));
  }
}
