package dev.kubeskim.cache;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An immutable map from terms to the objects that have them, each set in key order. */
record Index(Function<StoredObject, Collection<Term>> termsOf, SortedTree<Index.Posting> postings) {
  record Posting(Term term, SortedTree<StoredObject> objects) {}

  private static final Comparator<Posting> TERM_ORDER = Comparator.comparing(Posting::term);

  /** Indexes objects that come in key order, by terms of which each has no two equal. */
  static Index of(List<StoredObject> objects, Function<StoredObject, Collection<Term>> termsOf) {
    Map<Term, List<StoredObject>> lists = new HashMap<>();
    for (StoredObject object : objects) {
      for (Term term : termsOf.apply(object)) {
        lists.computeIfAbsent(term, unused -> new ArrayList<>(1)).add(object);
      }
    }
    List<Posting> postings = new ArrayList<>(lists.size());
    lists.forEach((term, list) -> postings.add(new Posting(term, SortedTree.ofSorted(list))));
    postings.sort(TERM_ORDER);
    return new Index(termsOf, SortedTree.ofSorted(postings));
  }

  SortedTree<StoredObject> get(Term term) {
    return posting(postings, term).objects();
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
    SortedTree<Posting> updated = postings;
    Set<Term> left = new HashSet<>(previous == null ? List.of() : termsOf.apply(previous));
    if (next != null) {
      for (Term term : termsOf.apply(next)) {
        left.remove(term);
        updated = update(updated, term, objects -> objects.with(next, StoredObject.KEY_ORDER));
      }
    }
    if (previous != null) {
      for (Term term : left) {
        updated =
            update(updated, term, objects -> objects.without(previous, StoredObject.KEY_ORDER));
      }
    }
    return new Index(termsOf, updated);
  }

  private static SortedTree<Posting> update(
      SortedTree<Posting> postings, Term term, UnaryOperator<SortedTree<StoredObject>> change) {
    Posting before = posting(postings, term);
    Posting after = new Posting(before.term(), change.apply(before.objects()));
    return after.objects().size() == 0
        ? postings.without(after, TERM_ORDER)
        : postings.with(after, TERM_ORDER);
  }

  private static Posting posting(SortedTree<Posting> postings, Term term) {
    Posting found = postings.find(posting -> posting.term().compareTo(term));
    return found != null ? found : new Posting(term, SortedTree.empty());
  }
}
