package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.json.Cell;
import dev.kubeskim.memory.Memos;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.selector.Condition;
import dev.kubeskim.selector.LabelSelector;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The objects of some snapshots that match a filter, in key order and found lazily. Those of
 * several resources come one resource after another. Making one only plans.
 */
public final class Selection implements Iterable<StoredObject> {
  private static final int SAMPLE = 256;

  /** A run of candidates, with its view's plan and its resource's place among the resources. */
  private record Source(Planner.Run run, Planner.Plan plan, int resource) {
    Iterator<StoredObject> candidates() {
      return run.tree().iterator(run.from(), run.to());
    }
  }

  private final List<Source> sources = new ArrayList<>(1);

  /** By identity, here and for sieves, since a condition may have a large set to hash. */
  private final IdentityHashMap<Condition, FieldColumn<Cell>> columns = new IdentityHashMap<>(1);

  private final Allowance allowance = new Allowance();
  private final @Nullable Memos memos;
  private int candidates;
  private boolean hasKeptValues;

  /** Selects from all namespaces. */
  public Selection(List<View> views, Filter filter, @Nullable ObjectKey after) {
    this(views, filter, after, view -> null);
  }

  /**
   * Selects from snapshots, leaving out keys up to {@code after}.
   *
   * @param views those of one resource are together, and have no key in common
   * @param allowedIn the only namespaces to select from in a view's resource, or null for all
   */
  public Selection(
      List<View> views,
      Filter filter,
      @Nullable ObjectKey after,
      Function<View, @Nullable Set<String>> allowedIn) {
    this.memos = views.isEmpty() ? null : views.get(0).store().memos();
    View first = null;
    Set<String> allowed = null;
    int resource = -1;
    for (View view : views) {
      if (first == null || !first.type().isServedAs(view.type())) {
        first = view;
        allowed = allowedIn.apply(view);
        resource++;
      }
      add(Planner.plan(view, filter, after, allowed), resource);
    }
  }

  private void add(Planner.Plan plan, int resource) {
    if (plan.candidates() == 0) {
      return;
    }
    candidates += plan.candidates();
    for (Planner.Run run : plan.runs()) {
      if (run.from() < run.to()) {
        sources.add(new Source(run, plan, resource));
      }
    }
    for (Condition condition : plan.fields()) {
      columns.computeIfAbsent(condition, each -> column(new FieldColumn.Cells(each.path())));
    }
  }

  /** A column for reading this selection's batches, of which there must be some candidates. */
  public <V> FieldColumn<V> column(FieldColumn.Reader<V> reader) {
    FieldColumn<V> column = new FieldColumn<>(reader, requireNonNull(memos), allowance);
    hasKeptValues |= !column.isEmpty();
    return column;
  }

  /** Whether an earlier query has read some of a {@link #column}, so that this may be quick. */
  public boolean hasKeptValues() {
    return hasKeptValues;
  }

  /** What all its work is counted against. */
  public Allowance allowance() {
    return allowance;
  }

  /** How many objects will be tested. With no selectors, all of them match. */
  public int candidates() {
    return candidates;
  }

  /** Whether the candidates have at most so many stored bytes. It looks no further than that. */
  public boolean readsAtMost(long bytes) {
    long left = bytes;
    for (Source source : sources) {
      for (Iterator<StoredObject> objects = source.candidates(); left >= 0 && objects.hasNext(); ) {
        left -= objects.next().json().length;
      }
    }
    return left >= 0;
  }

  /** The mean stored size of the first candidates. */
  public long typicalBytes() {
    long bytes = 0;
    int count = 0;
    for (Source source : sources) {
      for (Iterator<StoredObject> objects = source.candidates();
          count < SAMPLE && objects.hasNext();
          count++) {
        bytes += objects.next().json().length;
      }
    }
    return bytes / Math.max(1, count);
  }

  /** Gives all the matches in batches, which come in no order. */
  public void forEachBatch(Consumer<Batch> action) {
    IdentityHashMap<Condition, Sieve> sieves = new IdentityHashMap<>(1);
    for (Source source : sources) {
      Matches matches = new Matches(source, sieves);
      for (Batch batch = matches.next(); batch != null; batch = matches.next()) {
        action.accept(batch);
      }
    }
  }

  @Override
  public Iterator<StoredObject> iterator() {
    return new Cursor();
  }

  /** Finds the matches of one run, a leaf at a time. */
  private final class Matches {
    private final Source source;
    private final SortedTree.Leaves<StoredObject> leaves;
    private final List<Sieve> tests = new ArrayList<>(0);

    /** The runs of one reader share its sieves. */
    Matches(Source source, IdentityHashMap<Condition, Sieve> sieves) {
      allowance.spend(Allowance.STEP * (1L + source.plan().fields().size()));
      this.source = source;
      Planner.Run run = source.run();
      this.leaves = new SortedTree.Leaves<>(run.tree(), run.from(), run.to());
      for (Condition condition : source.plan().fields()) {
        tests.add(
            sieves.computeIfAbsent(
                condition, each -> new Sieve(each, requireNonNull(columns.get(each)), allowance)));
      }
    }

    /** The next batch that is not empty, if there is one. */
    @Nullable Batch next() {
      while (leaves.hasNext()) {
        Interruption.check();
        allowance.spend(Allowance.STEP);
        leaves.advance();
        int all = (int) ((1L << leaves.end) - (1L << leaves.start));
        Batch batch = byMetadata(new Batch(leaves.leaf, all, source.resource()));
        for (int i = 0; i < tests.size() && batch.slots() != 0; i++) {
          batch = tests.get(i).sift(batch);
        }
        if (batch.slots() != 0) {
          return batch;
        }
      }
      return null;
    }

    private Batch byMetadata(Batch batch) {
      Set<String> allowed = source.plan().allowed();
      LabelSelector labels = source.plan().labels();
      if (allowed == null && labels.requirements().isEmpty()) {
        return batch;
      }
      int passed = 0;
      for (int left = batch.slots(); left != 0; left = Batch.rest(left)) {
        StoredObject object = batch.object(Batch.first(left));
        allowance.spend(
            Allowance.STEP + 16L * object.labels().length * labels.requirements().size());
        if ((allowed == null || allowed.contains(object.namespace())) && labels.matches(object)) {
          passed |= Integer.lowestOneBit(left);
        }
      }
      return batch.only(passed);
    }
  }

  /** Merges the matches of each resource's runs in turn. */
  public final class Cursor implements Iterator<StoredObject> {
    private final IdentityHashMap<Condition, Sieve> sieves = new IdentityHashMap<>(1);
    private final PriorityQueue<Head> waiting = new PriorityQueue<>(1);
    private int nextSource;
    private @Nullable Head current;

    /** Whether the current head's object is yet to be given. */
    private boolean found;

    private Cursor() {}

    /** The value of the object that {@link #next} has just given. */
    public <V> V valueIn(FieldColumn<V> column) {
      Head head = requireNonNull(current);
      return column.valueAt(requireNonNull(head.batch), Batch.first(head.slots));
    }

    @Override
    public boolean hasNext() {
      if (!found) {
        current = following(current);
        found = current != null;
      }
      return found;
    }

    private @Nullable Head following(@Nullable Head given) {
      allowance.spend(waiting.isEmpty() ? Allowance.STEP / 8 : 4 * Allowance.STEP);
      if (given != null && given.advance()) {
        if (waiting.isEmpty() || given.compareTo(waiting.element()) < 0) {
          return given;
        }
        waiting.add(given);
      }
      while (waiting.isEmpty() && nextSource < sources.size()) {
        beginResource(sources.get(nextSource).resource());
      }
      return waiting.poll();
    }

    private void beginResource(int resource) {
      while (nextSource < sources.size() && sources.get(nextSource).resource() == resource) {
        Head head = new Head(new Matches(sources.get(nextSource++), sieves));
        if (head.advance()) {
          waiting.add(head);
        }
      }
    }

    @Override
    public StoredObject next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      found = false;
      return requireNonNull(current).object();
    }
  }

  /** A place among the matches of one run. */
  private static final class Head implements Comparable<Head> {
    private final Matches matches;
    private @Nullable Batch batch;
    private StoredObject[] objects = {};

    /** The batch's slots from the present one on. */
    private int slots;

    Head(Matches matches) {
      this.matches = matches;
    }

    boolean advance() {
      slots = Batch.rest(slots);
      if (slots == 0) {
        batch = matches.next();
        if (batch != null) {
          slots = batch.slots();
          objects = batch.objects();
        }
      }
      return slots != 0;
    }

    StoredObject object() {
      return objects[objects.length - Integer.bitCount(slots)];
    }

    @Override
    public int compareTo(Head other) {
      return StoredObject.KEY_ORDER.compare(object(), other.object());
    }
  }
}
