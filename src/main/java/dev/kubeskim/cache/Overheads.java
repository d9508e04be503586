package dev.kubeskim.cache;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * What the resources' stores take of the {@link ObjectPool} even when they are empty. A resource
 * and the one that a reload builds beside it have one name, and only the larger of them lasts. The
 * pool's monitor guards it.
 */
final class Overheads {
  private final Set<ResourceAccount> accounts = new HashSet<>();
  private final Map<String, Long> lastingByName = new HashMap<>();
  private long total;
  private long lasting;

  void add(ResourceAccount account) {
    accounts.add(account);
    recount();
  }

  void remove(ResourceAccount account) {
    accounts.remove(account);
    recount();
  }

  private void recount() {
    lastingByName.clear();
    accounts.forEach(each -> lastingByName.merge(each.name(), each.overhead(), Math::max));
    total = accounts.stream().mapToLong(ResourceAccount::overhead).sum();
    lasting = lastingByName.values().stream().mapToLong(Long::longValue).sum();
  }

  /** What they take at this moment. */
  long total() {
    return total;
  }

  /** What they will take once every rebuild has ended. */
  long lasting() {
    return lasting;
  }

  long ofOthersThan(ResourceAccount account) {
    return lasting - lastingByName.getOrDefault(account.name(), 0L);
  }
}
