package dev.kubeskim.upstream;

import static java.net.URLEncoder.encode;
import static java.nio.charset.StandardCharsets.UTF_8;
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
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.selector.FieldSelector;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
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
      ResourceType type, @Nullable String token, Duration timeout, Consumer<byte[]> items)
      throws UpstreamException {
    // With resourceVersion=0 the apiserver would ignore the limit, and might answer from the past.
    String next = token == null ? "" : "&continue=" + encode(token, UTF_8);
    String path = path(type, "limit=" + PAGE_SIZE + next, spec.selectorParameters());
    return client.get("list", path, sinceSent -> timeout, reply -> readList(reply, items));
  }

  @Override
  public long probe(ResourceType type) throws UpstreamException {
    // Selectors would make this a full scan, but RBAC by resourceNames needs the one on the name.
    String name = FieldSelector.parse(spec.fieldSelector()).required(ObjectMeta.NAME);
    List<String> selectors =
        name == null
            ? List.of()
            : List.of("fieldSelector=" + encode("metadata.name=" + name, UTF_8));
    String path = path(type, "limit=1", selectors);
    return client
        .get("probe", path, sinceSent -> spec.freshFor(), reply -> readList(reply, null))
        .version();
  }

  /** Reads a list in whatever order its keys come. With no consumer, it skips the items. */
  private static ListMeta readList(JsonParser reply, @Nullable Consumer<byte[]> items)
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
        } else if (isItems && items != null) {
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
    return new ListMeta(version(metadata), token.isEmpty() ? null : token, null);
  }

  @Override
  public void tryWatch(ResourceType type, long version) throws UpstreamException {
    String query = "watch=true&timeoutSeconds=1&resourceVersion=" + version;
    String path = path(type, query, spec.selectorParameters());
    client.get("watch", path, sinceSent -> spec.freshFor(), JsonParser::nextToken);
  }

  @Override
  public void watch(ResourceType type, long version, long seconds, EventHandler events)
      throws UpstreamException {
    Duration limit = WATCH_GRACE.plusSeconds(seconds);
    String query = "watch=true&allowWatchBookmarks=true&resourceVersion=%s&timeoutSeconds=%s";
    client.get(
        "watch",
        path(type, query.formatted(version, seconds), spec.selectorParameters()),
        sinceSent -> Collections.max(List.of(limit.minus(sinceSent), LAST_WAIT)),
        reply -> readEvents(reply, events));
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

  private String path(ResourceType type, String query, List<String> selectors) {
    String namespace = store.namespace();
    return (type.group().isEmpty() ? "/api/" : "/apis/")
        + type.apiVersion()
        + (namespace == null ? "" : "/namespaces/" + namespace)
        + ("/" + type.plural() + "?" + query)
        + selectors.stream().map(selector -> "&" + selector).collect(Collectors.joining());
  }

  @Override
  public void close() {
    client.close();
  }
}
