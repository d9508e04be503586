package dev.kubeskim.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.kubeskim.cache.Metadata;
import dev.kubeskim.cache.ObjectKey;
import dev.kubeskim.cache.OverBudgetException;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.ResourceType;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.selector.FieldSelector;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jboss.logging.Logger;

/** The three requests that keep a store current: a list, a watch and a probe. */
final class ListWatch {
  private static final Logger LOG = Logger.getLogger(ListWatch.class);
  private static final int PAGE_SIZE = 500;
  private static final int PAGE_RETRIES = 5;
  private static final Duration PROGRESS_EVERY = Duration.ofSeconds(5);

  /** How long after its {@code timeoutSeconds} a silent watch counts as dead. */
  private static final Duration WATCH_GRACE = Duration.ofSeconds(3);

  /** The wait for more bytes after that, so that a backlog of events can still be read. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(1);

  /** How a watch ended, when it ended in good order. */
  record Watched(boolean onTime, boolean sawEvents) {}

  private record Page(long version, String continueToken) {}

  @FunctionalInterface
  private interface Items<E extends Exception> {
    void read(JsonParser item) throws IOException, E;
  }

  private final Apiserver apiserver;
  private final Store store;
  private final ResourceSpec spec;
  private final ResourceType type;

  ListWatch(Apiserver apiserver, Store store, ResourceType type) {
    this.apiserver = apiserver;
    this.store = store;
    this.spec = store.resource().spec();
    this.type = type;
  }

  ResourceType type() {
    return type;
  }

  /** Lists in pages, trimming each item as it streams by, and swaps the result into the store. */
  void list(Duration patience) throws UpstreamException, OverBudgetException {
    Relist relist = store.relist();
    long loggedAt = System.nanoTime();
    Page page = new Page(0, "");
    do {
      String token = page.continueToken();
      // With resourceVersion=0 the apiserver would ignore the limit, and might answer from the
      // past.
      String query = "limit=" + PAGE_SIZE + (token.isEmpty() ? "" : "&continue=" + encode(token));
      page =
          listPage(
              path(query, spec.selectorParameters()),
              patience,
              relist,
              token.isEmpty() ? 0 : PAGE_RETRIES);
      if (System.nanoTime() - loggedAt > PROGRESS_EVERY.toNanos()) {
        LOG.infof("%s: listing, %d objects so far", store, relist.size());
        loggedAt = System.nanoTime();
      }
    } while (!page.continueToken().isEmpty());
    try {
      relist.commit(type, page.version());
    } catch (IllegalArgumentException e) {
      throw UpstreamException.broken("list", e);
    }
  }

  /** A throttled page is asked for again, so that the pages before it were not read in vain. */
  private Page listPage(String path, Duration patience, Relist relist, int retries)
      throws UpstreamException, OverBudgetException {
    try {
      return apiserver.get(
          "list",
          path,
          () -> patience,
          reply -> page(reply, item -> relist.add(trim(Json.compact(item)))));
    } catch (UpstreamException e) {
      if (e.code() != 429 || retries == 0) {
        throw e;
      }
      try {
        Thread.sleep(Backoff.first(e.retryAfter()).toMillis());
      } catch (InterruptedException stopping) {
        Thread.currentThread().interrupt();
        throw e;
      }
      return listPage(path, patience, relist, retries - 1);
    }
  }

  /** Reads a list in whatever order its keys come. */
  private static <E extends Exception> Page page(JsonParser reply, Items<E> items)
      throws IOException, E {
    JsonValue metadata = JsonValue.MISSING;
    boolean hasItems = false;
    if (reply.nextToken() == JsonToken.START_OBJECT) {
      for (String key = reply.nextFieldName(); key != null; key = reply.nextFieldName()) {
        JsonToken value = reply.nextToken();
        if (key.equals("metadata")) {
          metadata = JsonValue.of(Json.compact(reply));
        } else if (key.equals("items") && value == JsonToken.START_ARRAY) {
          hasItems = true;
          while (reply.nextToken() != JsonToken.END_ARRAY) {
            items.read(reply);
          }
        } else {
          hasItems |= key.equals("items") && value == JsonToken.VALUE_NULL;
          reply.skipChildren();
        }
      }
    }
    if (!hasItems || reply.nextToken() != null) {
      throw new IllegalArgumentException("the reply is not a list");
    }
    return new Page(version(metadata.get("resourceVersion")), metadata.get("continue").text());
  }

  /** Opens a watch and leaves it, to learn whether it would be refused. */
  void tryWatch() throws UpstreamException {
    String query = "watch=true&timeoutSeconds=1&resourceVersion=" + storeVersion();
    apiserver.get(
        "watch", path(query, spec.selectorParameters()), spec::freshFor, JsonParser::nextToken);
  }

  /** Applies events to the store for some seconds. */
  Watched watch(long seconds) throws UpstreamException, OverBudgetException {
    long started = System.nanoTime();
    Supplier<Duration> elapsed = () -> Duration.ofNanos(System.nanoTime() - started);
    String query =
        "watch=true&allowWatchBookmarks=true&resourceVersion=%s&timeoutSeconds=%s"
            .formatted(storeVersion(), seconds);
    boolean sawEvents =
        apiserver.get(
            "watch",
            path(query, spec.selectorParameters()),
            () -> {
              Duration left = WATCH_GRACE.plusSeconds(seconds).minus(elapsed.get());
              return left.compareTo(LAST_WAIT) > 0 ? left : LAST_WAIT;
            },
            this::events);
    return new Watched(elapsed.get().toSeconds() >= seconds - 1, sawEvents);
  }

  private boolean events(JsonParser reply)
      throws IOException, UpstreamException, OverBudgetException {
    boolean sawEvents = false;
    while (reply.nextToken() != null) {
      JsonValue event = JsonValue.of(Json.compact(reply));
      sawEvents |= apply(event.get("type").text(), event.get("object"));
    }
    return sawEvents;
  }

  private boolean apply(String kind, JsonValue object)
      throws UpstreamException, OverBudgetException {
    if (kind.equals("ERROR")) {
      BigDecimal code = object.get("code").number();
      throw UpstreamException.refused("watch", code == null ? 500 : code.intValue(), object, null);
    }
    JsonValue metadata = object.get("metadata");
    long version = version(metadata.get("resourceVersion"));
    if (kind.equals("BOOKMARK")) {
      // This confirms nothing: the apiserver goes on sending bookmarks while etcd is frozen.
      store.advance(version);
      return false;
    }
    checkNotBehind("watch", version);
    switch (kind) {
      case "ADDED", "MODIFIED" -> store.put(trim(object.bytes()), version);
      case "DELETED" ->
          store.delete(
              new ObjectKey(metadata.get("namespace").text(), metadata.get("name").text()),
              version);
      default -> throw new IllegalArgumentException("the reply is not a watch event");
    }
    store.confirm();
    store.resource().counters().events().increment();
    return true;
  }

  /**
   * Asks for the present version, which needs etcd, and confirms the store if ours is not above.
   */
  void probe() throws UpstreamException {
    // Selectors would make this a full scan, but RBAC by resourceNames needs the one on the name.
    String name = FieldSelector.parse(spec.fieldSelector()).required(Metadata.NAME);
    List<String> selectors =
        name == null ? List.of() : List.of("fieldSelector=" + encode("metadata.name=" + name));
    Page page =
        apiserver.get(
            "probe",
            path("limit=1", selectors),
            spec::freshFor,
            reply -> page(reply, JsonParser::skipChildren));
    checkNotBehind("probe", page.version());
    store.confirm();
  }

  private void checkNotBehind(String phase, long version) throws UpstreamException {
    if (version < storeVersion()) {
      throw new UpstreamException(
          UpstreamException.BROKEN,
          "%s: the apiserver went back from version %s to %s, as after a restore of etcd"
              .formatted(phase, storeVersion(), version));
    }
  }

  private StoredObject trim(byte[] received) {
    return store.resource().transform().apply(type, received);
  }

  private long storeVersion() {
    return requireNonNull(store.view()).version();
  }

  private static long version(JsonValue version) {
    String text = version.text();
    if (text.isEmpty() || text.length() > 18 || !text.chars().allMatch(Character::isDigit)) {
      throw new IllegalArgumentException("the reply has no numeric resourceVersion");
    }
    return Long.parseLong(text);
  }

  private String path(String query, List<String> selectors) {
    String namespace = store.namespace();
    return (type.group().isEmpty() ? "/api/" : "/apis/")
        + type.apiVersion()
        + (namespace == null ? "" : "/namespaces/" + namespace)
        + ("/" + type.plural() + "?" + query)
        + selectors.stream().map(selector -> "&" + selector).collect(Collectors.joining());
  }

  private static String encode(String value) {
    return URLEncoder.encode(value, UTF_8);
  }
}
