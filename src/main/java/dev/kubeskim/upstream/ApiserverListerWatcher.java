package dev.kubeskim.upstream;

import static java.net.URLEncoder.encode;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.upstream.ApiserverClient.Request;
import dev.kubeskim.upstream.ApiserverClient.Timeout;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lists, watches and probes over HTTP. */
record ApiserverListerWatcher(ApiserverClient client, Store store, ResourceSpec spec)
    implements ListerWatcher {
  private static final int PAGE_SIZE = 500;

  /** How long after its {@code timeoutSeconds} a silent watch counts as dead. */
  private static final Duration WATCH_GRACE = Duration.ofSeconds(3);

  /** The wait for more bytes after that, so that a backlog of events can still be read. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(1);

  @Singleton
  record Connector(ClusterCredentials credentials) implements Factory {
    @Override
    public ListerWatcher open(Store store) {
      ApiserverClient client = new ApiserverClient(credentials, store);
      return new ApiserverListerWatcher(client, store, store.resource().spec());
    }
  }

  @Override
  public JsonValue serverVersion() throws UpstreamException {
    return new Discovery(client, store.resource()).serverVersion();
  }

  @Override
  public @Nullable ResourceType discover() throws UpstreamException {
    return new Discovery(client, store.resource()).find();
  }

  @Override
  public ListMeta list(
      ResourceType type, ListOptions options, Duration timeout, Consumer<byte[]> items)
      throws UpstreamException {
    List<String> query = new ArrayList<>();
    if (options.paged()) {
      query.add("limit=" + PAGE_SIZE);
    }
    if (options.token() != null) {
      query.add("continue=" + encode(options.token(), UTF_8));
    }
    query.addAll(versionParameters("NotOlderThan", options.notOlderThan()));
    query.addAll(spec.selectorParameters());
    Request request = new Request("list", path(type, store.namespace(), query), true, timeout);
    return client.get(request, reply -> readList(reply, items));
  }

  @Override
  public Sample probe(ResourceType type, long version) throws UpstreamException {
    // RBAC by resourceNames needs the selector on the name.
    String name = FieldSelector.parse(spec.fieldSelector()).required(ObjectMeta.NAME);
    return sample(type, store.namespace(), version, "", name == null ? "" : nameIs(name));
  }

  @Override
  public Sample find(ResourceType type, ObjectKey key, long version) throws UpstreamException {
    // With the namespace and the name, a list reads one key of etcd's. It needs no right to get.
    String others = spec.fieldSelector().isEmpty() ? "" : "," + spec.fieldSelector();
    String namespace = type.namespaced() ? key.namespace() : null;
    return sample(type, namespace, version, spec.labelSelector(), nameIs(key.name()) + others);
  }

  private static String nameIs(String name) {
    return "metadata.name=" + name.replaceAll("[\\\\,=]", "\\\\$0");
  }

  private static List<String> versionParameters(String match, long version) {
    if (version == CACHED) {
      return List.of("resourceVersion=0");
    }
    return version == NOW
        ? List.of()
        : List.of("resourceVersion=" + version, "resourceVersionMatch=" + match);
  }

  private Sample sample(
      ResourceType type, @Nullable String namespace, long version, String labels, String fields)
      throws UpstreamException {
    List<String> query = new ArrayList<>(List.of("limit=1"));
    query.addAll(versionParameters("Exact", version));
    query.addAll(ResourceSpec.selectorParameters(labels, fields));
    Request request = new Request("probe", path(type, namespace, query), false, spec.freshFor());
    return client.get(request, ApiserverListerWatcher::readSample);
  }

  private static Sample readSample(JsonParser reply) throws IOException, UpstreamException {
    AtomicReference<JsonValue> first = new AtomicReference<>(JsonValue.MISSING);
    AtomicLong items = new AtomicLong();
    ListMeta list =
        readList(
            reply,
            item -> {
              if (items.getAndIncrement() == 0) {
                first.set(JsonValue.of(item));
              }
            });
    Long remaining = list.continueToken() == null ? Long.valueOf(0) : list.remaining();
    Long count = remaining == null ? null : items.get() + remaining;
    return new Sample(list.version(), count, requireNonNull(first.get()));
  }

  /** Reads a list in whatever order its keys come. */
  private static ListMeta readList(JsonParser reply, Consumer<byte[]> items)
      throws IOException, UpstreamException {
    JsonValue metadata = JsonValue.MISSING;
    boolean hasItems = false;
    if (reply.nextToken() == JsonToken.START_OBJECT) {
      for (String key = reply.nextFieldName(); key != null; key = reply.nextFieldName()) {
        JsonToken value = reply.nextToken();
        boolean isItems = key.equals("items") && value == JsonToken.START_ARRAY;
        hasItems |= isItems || (key.equals("items") && value == JsonToken.VALUE_NULL);
        if (key.equals("metadata")) {
          metadata = JsonValue.of(Json.compact(reply));
        } else if (isItems) {
          while (reply.nextToken() != JsonToken.END_ARRAY) {
            items.accept(Json.compact(reply));
          }
        } else {
          reply.skipChildren();
        }
      }
    }
    if (!hasItems || reply.nextToken() != null) {
      throw new IllegalArgumentException("the reply is not a list");
    }
    if (!hasVersion(metadata)) {
      throw UpstreamException.lasting(
          "list: this API's lists have no numeric resourceVersion, so it cannot be cached");
    }
    String token = metadata.get("continue").text();
    BigDecimal remaining = metadata.get("remainingItemCount").number();
    return new ListMeta(
        version(metadata),
        token.isEmpty() ? null : token,
        remaining == null ? null : remaining.longValue());
  }

  @Override
  public void watch(ResourceType type, long version, long seconds, EventHandler events)
      throws UpstreamException {
    List<String> query = new ArrayList<>(List.of("watch=true", "allowWatchBookmarks=true"));
    query.addAll(List.of("resourceVersion=" + version, "timeoutSeconds=" + seconds));
    query.addAll(spec.selectorParameters());
    // Priority and Fairness may hold a watch back, and its timeout only runs from then on.
    Duration limit = WATCH_GRACE.plusSeconds(seconds);
    Timeout forEvents = open -> Collections.max(List.of(limit.minus(open), LAST_WAIT));
    String path = path(type, store.namespace(), query);
    Request request = new Request("watch", path, false, spec.freshFor(), forEvents);
    client.get(request, reply -> readEvents(reply, events));
  }

  private static boolean readEvents(JsonParser reply, EventHandler events)
      throws IOException, UpstreamException {
    while (reply.nextToken() != null) {
      JsonValue event = JsonValue.of(Json.compact(reply));
      String type = event.get("type").text();
      JsonValue object = event.get("object");
      switch (type) {
        case "ADDED", "MODIFIED", "DELETED", "BOOKMARK" ->
            events.onEvent(EventType.valueOf(type), version(object.get("metadata")), object);
        case "ERROR" -> {
          BigDecimal code = requireNonNullElse(object.get("code").number(), new BigDecimal(500));
          throw UpstreamException.refused("watch", code.intValue(), object, null);
        }
        default -> throw new IllegalArgumentException("the reply is not a watch event");
      }
    }
    return true;
  }

  private static boolean hasVersion(JsonValue metadata) {
    String text = metadata.get("resourceVersion").text();
    return !text.isEmpty() && text.length() <= 18 && text.chars().allMatch(Character::isDigit);
  }

  private static long version(JsonValue metadata) {
    if (!hasVersion(metadata)) {
      throw new IllegalArgumentException("the reply has no numeric resourceVersion");
    }
    return Long.parseLong(metadata.get("resourceVersion").text());
  }

  private static String path(ResourceType type, @Nullable String namespace, List<String> query) {
    return (type.group().isEmpty() ? "/api/" : "/apis/")
        + type.apiVersion()
        + (namespace == null ? "" : "/namespaces/" + encode(namespace, UTF_8))
        + ("/" + type.plural() + (query.isEmpty() ? "" : "?" + String.join("&", query)));
  }

  @Override
  public void disconnect() {
    client.close();
  }

  @Override
  public void close() {
    client.close();
  }
}
