package dev.kubeskim.upstream;

import static dev.kubeskim.cache.Coverage.UNLISTED;
import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.Coverage;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.cache.View;
import dev.kubeskim.upstream.SelectedNamespaces.Choice;
import java.time.Duration;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a store of all namespaces to those that are selected. It runs in the store's writer.
 *
 * <p>A namespace that leaves costs no request, if the change log can hold its objects. Neither does
 * one that joins before it has objects, as a new tenant's does. Any other is listed by itself,
 * while the watch waits at some version. The objects that were last written by then are added. The
 * watch brings the rest when it goes on.
 */
final class NamespaceFilter {
  /** For more namespaces than this, one list of all is the lesser burden. */
  private static final int MOST_TO_LIST = 32;

  /** Namespaces may share a bit, which at worst costs a needless list of one. */
  private static final int BITS = 8192;

  /**
   * @param applied what the store's coverage selects; null if that came from disk
   * @param complete the staleness of the latest earlier choice of which the store had every object
   */
  private record Progress(@Nullable Choice applied, Supplier<Duration> complete) {}

  private final SelectedNamespaces namespaces;
  private final Store store;
  private volatile Progress progress;

  /** The namespaces of objects that were not stored. Null until a list has shown them all. */
  private @Nullable BitSet passedOver;

  // What the list that is under way has passed over, and the choice that it keeps to.
  private BitSet passedOverByList = new BitSet();
  private @Nullable Choice listed;

  /** Whether a change of namespaces was too large for the change log, or for the memory. */
  private boolean overflowed;

  /** Any content that the store gets from disk must be there already. */
  NamespaceFilter(SelectedNamespaces namespaces, Store store) {
    this.namespaces = namespaces;
    this.store = store;
    this.progress = new Progress(null, store.sync().stalenessOfPresentContent());
    store.sync().dependOn(this::status);
  }

  private SyncStatus status() {
    Progress known = progress;
    Duration staleness = complete(known).get();
    SyncStatus theirs = namespaces.status();
    String key = store.resource().spec().key("namespace-selector");
    if (theirs.state() != SyncState.SYNCED) {
      SyncState state = theirs.state() == SyncState.ABSENT ? SyncState.FAILED : theirs.state();
      return new SyncStatus(state, "the namespaces of " + key + ": " + theirs.reason(), staleness);
    }
    Choice applied = known.applied();
    String remark = applied != null && applied.names.isEmpty() ? key + " selects no namespace" : "";
    return staleness
                .minus(namespaces.inheritedStaleness())
                .compareTo(store.resource().spec().freshFor())
            > 0
        ? new SyncStatus(SyncState.STALE, "it has yet to follow a change of namespaces", staleness)
        : new SyncStatus(SyncState.SYNCED, remark, staleness);
  }

  private Supplier<Duration> complete(Progress known) {
    View view = store.view();
    Choice applied = known.applied();
    return applied != null && view != null && view.coverage().isComplete(view.version())
        ? applied::staleness
        : known.complete();
  }

  boolean knowsNamespaces() {
    return namespaces.choice() != null;
  }

  /** Begins a list of all namespaces, and gives those to keep. They must be known. */
  Coverage beginList() {
    Choice choice = requireNonNull(namespaces.choice());
    listed = choice;
    passedOverByList = new BitSet();
    return Coverage.of(choice.names, Map.of());
  }

  /** Whether that list is to keep an object of the namespace. */
  boolean keepsListed(String namespace) {
    boolean keeps = requireNonNull(listed).names.contains(namespace);
    if (!keeps) {
      passedOverByList.set(bit(namespace));
    }
    return keeps;
  }

  /** The list has been swapped in. */
  void endList() {
    passedOver = passedOverByList;
    overflowed = false;
    progress = new Progress(listed, requireNonNull(listed)::staleness);
  }

  /** Whether an event in the namespace is to be applied. */
  boolean keeps(String namespace) {
    boolean keeps = requireNonNull(store.view()).coverage().admits(namespace);
    if (!keeps) {
      passOver(namespace);
    }
    return keeps;
  }

  /**
   * Notes that the namespace may have objects which the store lacks, so it needs a list to join.
   */
  void passOver(String namespace) {
    if (passedOver != null) {
      passedOver.set(bit(namespace));
    }
  }

  private static int bit(String namespace) {
    return Math.floorMod(namespace.hashCode(), BITS);
  }

  /** Applies the present choice of namespaces, as far as that needs no list. */
  void follow() {
    Choice choice = namespaces.choice();
    View view = store.view();
    if (choice == null || view == null || choice.equals(progress.applied()) || overflowed) {
      return;
    }
    Coverage before = view.coverage();
    Map<String, Long> joining = stillJoining(view, choice.names);
    for (String namespace : choice.names) {
      if (!before.selects(namespace) && (passedOver == null || passedOver.get(bit(namespace)))) {
        joining.put(namespace, UNLISTED);
      }
    }
    for (String namespace : requireNonNull(before.selected())) {
      if (!choice.names.contains(namespace) && view.snapshot().hasObjectsIn(namespace)) {
        passOver(namespace);
      }
    }
    Supplier<Duration> complete = complete(progress);
    overflowed = !store.cover(Coverage.of(choice.names, joining), List.of());
    progress = overflowed ? progress : new Progress(choice, complete);
  }

  private static Map<String, Long> stillJoining(View view, Set<String> selected) {
    Map<String, Long> joining = new HashMap<>(view.coverage().joining());
    joining.keySet().retainAll(selected);
    joining.values().removeIf(from -> from <= view.version());
    return joining;
  }

  /** Whether only a list of all namespaces can bring the store in line with the choice. */
  boolean needsRelist() {
    return overflowed || Collections.frequency(joining().values(), UNLISTED) > MOST_TO_LIST;
  }

  /** A namespace that is waiting for its own list, if there is one. */
  @Nullable String unlisted() {
    return joining().entrySet().stream()
        .filter(entry -> entry.getValue() == UNLISTED)
        .map(Map.Entry::getKey)
        .findAny()
        .orElse(null);
  }

  private Map<String, Long> joining() {
    View view = store.view();
    return view == null ? Map.of() : view.coverage().joining();
  }

  /**
   * Adds a namespace's objects, which must be no newer than the store.
   *
   * @param completeAt the version of the newest object that its list had
   */
  void join(String namespace, Relist objects, long completeAt) {
    View view = requireNonNull(store.view());
    Set<String> selected = requireNonNull(view.coverage().selected());
    Map<String, Long> joining = stillJoining(view, selected);
    joining.put(namespace, completeAt);
    overflowed |= !objects.join(Coverage.of(selected, joining));
  }
}
