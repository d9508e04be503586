package dev.kubeskim.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.View;
import dev.kubeskim.config.Settings;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Query;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Continue tokens, and the snapshots that are retained for them. */
@Singleton
public final class ContinueTokens {
  /** How long a token lasts. The promise is a minute. */
  private static final Duration LIFETIME = Duration.ofSeconds(70);

  private static final Pattern TOKEN =
      Pattern.compile("([0-9a-f]{16})([0-9a-f]{16})([^/]*)/(.+)", Pattern.DOTALL);

  /** Where a later page begins. */
  record Position(List<View> views, ObjectKey after) {}

  private final int maxSnapshots;
  private final long maxBytes;
  private final ClientMemory memory;
  private final ClientMemory.Loan loan;
  private final SecureRandom random = new SecureRandom();

  /** Random ids, so that a token of another process finds nothing. */
  private final Cache<Long, List<View>> retained =
      Caffeine.newBuilder().expireAfterWrite(LIFETIME).executor(Runnable::run).build();

  ContinueTokens(Settings settings, ClientMemory memory) {
    this.memory = memory;
    this.loan = memory.loan();
    this.maxSnapshots = settings.skim().limits().snapshots();
    this.maxBytes = settings.memory().pages();
  }

  /** Retains the views, and gives the token for the page after the key. */
  String issue(ResourceScope scope, Query query, List<View> views, ObjectKey last) {
    HexFormat hex = HexFormat.of();
    String token =
        hex.toHexDigits(retain(views))
            + hex.toHexDigits(binding(scope, query))
            + (last.namespace() + "/" + last.name());
    return Base64.getUrlEncoder().withoutPadding().encodeToString(token.getBytes(UTF_8));
  }

  private synchronized long retain(List<View> views) {
    retained.cleanUp();
    for (Map.Entry<Long, List<View>> entry : retained.asMap().entrySet()) {
      if (entry.getValue().equals(views)) {
        retained.put(entry.getKey(), views);
        return entry.getKey();
      }
    }
    if (retained.estimatedSize() >= maxSnapshots) {
      throw StatusException.overLimit(
          "over the limit of %s snapshots retained for pages (skim.limits.snapshots)"
              .formatted(maxSnapshots));
    }
    long bytes = unsharedBytes(views);
    if (bytes > maxBytes) {
      throw StatusException.overLimit(
          "the snapshots retained for pages are over their limit, a quarter of the heap");
    }
    if (bytes > loan.room()) {
      throw memory.overLimit();
    }
    long id = random.nextLong();
    retained.put(id, views);
    return id;
  }

  /**
   * Writes make retained views dearer. If the memory for clients then runs out, the tokens that
   * were used longest ago expire early.
   */
  public synchronized void dropExcess() {
    retained.cleanUp();
    var byAge = retained.policy().expireAfterWrite().orElseThrow();
    long bytes = heldBytes();
    while (bytes > loan.room()) {
      int quarter = (int) (retained.estimatedSize() + 3) / 4;
      retained.invalidateAll(byAge.oldest(quarter).keySet());
      bytes = heldBytes();
    }
    loan.set(bytes);
  }

  synchronized void forget(@Observes Catalog.Retired event) {
    retained.asMap().values().removeIf(ContinueTokens::isOfRetired);
  }

  private static boolean isOfRetired(List<View> views) {
    return views.get(0).store().resource().isRetired();
  }

  /** About how much the retained views hold beyond the stores as they are now. */
  private long heldBytes() {
    Map<Store, View> newest = new HashMap<>();
    for (List<View> views : retained.asMap().values()) {
      for (View view : views) {
        newest.merge(view.store(), view, (a, b) -> a.churn() < b.churn() ? b : a);
      }
    }
    return unsharedBytes(List.of())
        + newest.values().stream().mapToLong(view -> view.bytesNotIn(view.store().view())).sum();
  }

  /** About how much the retained views would hold beyond the newest of each store. */
  private long unsharedBytes(List<View> added) {
    Map<Store, View> previous = new HashMap<>();
    List<View> views = new ArrayList<>(added);
    retained.asMap().values().forEach(views::addAll);
    views.sort(Comparator.comparingLong(View::churn));
    long bytes = 0;
    for (View view : views) {
      View older = previous.put(view.store(), view);
      bytes += older == null ? 0 : older.bytesNotIn(view);
    }
    return bytes;
  }

  Position resume(ResourceScope scope, Query query, String token) {
    Matcher parts = TOKEN.matcher(decode(token));
    if (!parts.matches()) {
      throw StatusException.badParameter("continue", "it is not a token of kube-skim's");
    }
    if (HexFormat.fromHexDigitsToLong(parts.group(2)) != binding(scope, query)) {
      throw StatusException.badParameter("continue", "the token belongs to another query");
    }
    List<View> views = retained.getIfPresent(HexFormat.fromHexDigitsToLong(parts.group(1)));
    if (views == null || isOfRetired(views)) {
      throw StatusException.expired(
          "the continue token has expired or is from another process: list again without it");
    }
    // The binding is no secret, so it cannot be what keeps a caller to its own resource.
    if (!views.stream().map(View::store).toList().equals(scope.stores())) {
      if (scope.resource().spec().optionalNamespaces()
          && views.get(0).store().resource().equals(scope.resource())) {
        throw StatusException.expired(
            "an optional namespace has come or gone since the first page: list again");
      }
      throw StatusException.badParameter("continue", "the token belongs to another query");
    }
    return new Position(views, new ObjectKey(parts.group(3), parts.group(4)));
  }

  private static String decode(String token) {
    try {
      return new String(Base64.getUrlDecoder().decode(token), UTF_8);
    } catch (IllegalArgumentException e) {
      return "";
    }
  }

  private static long binding(ResourceScope scope, Query query) {
    // Not the name in the settings, which a reload may spell another way.
    String resource = requireNonNull(scope.resource().type()).qualifiedName();
    return Fingerprint.of((resource + " " + query.filter()).getBytes(UTF_8));
  }
}
