package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;

import dev.kubeskim.meta.Phrases;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Which of a resource's stores count at one moment. Under {@code optional-namespaces}, those that
 * cannot be listed are left out, unless that would be all of them.
 */
public record Attendance(List<Store> present, List<Store> leftOut) {
  /** So many names fit into a {@code Warning}. */
  private static final int MOST_NAMES = 5;

  public static Attendance ofAll(List<Store> stores) {
    return new Attendance(stores, List.of());
  }

  static Attendance ofOptional(List<Store> stores) {
    Map<Boolean, List<Store>> fails =
        stores.stream().collect(partitioningBy(Attendance::cannotBeListed));
    List<Store> present = requireNonNull(fails.get(false));
    return present.isEmpty()
        ? ofAll(stores)
        : new Attendance(present, requireNonNull(fails.get(true)));
  }

  /** The same for some namespaces alone, as if there were no stores for the others. */
  public Attendance within(Set<String> namespaces) {
    Predicate<Store> isWanted =
        store -> store.namespace() == null || namespaces.contains(store.namespace());
    List<Store> here = present.stream().filter(isWanted).toList();
    List<Store> away = leftOut.stream().filter(isWanted).toList();
    return here.isEmpty() ? ofAll(away) : new Attendance(here, away);
  }

  private static boolean cannotBeListed(Store store) {
    return store.view() == null
        && (store.status().state() != SyncState.SYNCING
            || store.sync().contact() == Contact.OUT_OF_REACH
            || store.sync().contact() == Contact.REFUSED);
  }

  /** The status of those that are present. Its reason names the others. */
  public SyncStatus status() {
    SyncStatus status = SyncStatus.of(present);
    if (leftOut.isEmpty()) {
      return status;
    }
    String reason = status.reason().isEmpty() ? absences() : status.reason() + "; " + absences();
    return new SyncStatus(status.state(), reason, status.staleness());
  }

  /** Names the namespaces that are left out, of which there must be some, and gives a reason. */
  public String absences() {
    return absences(reason -> reason);
  }

  /** The same, with as much of the reason as may be told. */
  public String absences(UnaryOperator<String> told) {
    return (leftOut.size() == 1 ? "namespace %s is" : "namespaces %s are")
            .formatted(Phrases.some(namespaces(leftOut), MOST_NAMES))
        + ChainPhrases.LEFT_OUT
        + told.apply(leftOut.get(0).status().reason());
  }

  public static List<String> namespaces(List<Store> stores) {
    return stores.stream().map(store -> requireNonNull(store.namespace())).toList();
  }
}
