package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonSplitter;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.Key;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.upstream.ListerWatcher.EventHandler;
import dev.kubeskim.upstream.ListerWatcher.Sample;
import io.fabric8.kubernetes.client.http.HttpHeaders;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A reader for each kind of reply that the apiserver gives. Each is for one reply. */
final class Replies {
  private static final int MAX_STATUS_BYTES = 64 << 10;

  private static final Key TYPE = new Key("type");
  private static final Key OBJECT = new Key("object");

  private record Split<T>(JsonSplitter splitter, Supplier<T> result) implements BodyReader<T> {
    @Override
    public void read(byte[] chunk) throws IOException {
      splitter.read(chunk);
    }

    @Override
    public T end() throws IOException {
      splitter.end();
      return result.get();
    }
  }

  private record Headed<T>(Consumer<HttpHeaders> first, BodyReader<T> body)
      implements BodyReader<T> {
    @Override
    public void open(HttpHeaders headers) {
      first.accept(headers);
    }

    @Override
    public void read(byte[] chunk) throws IOException {
      body.read(chunk);
    }

    @Override
    public T end() throws IOException {
      return body.end();
    }

    @Override
    public void close() {
      body.close();
    }
  }

  private Replies() {}

  /** Shows the headers to {@code first}, which may throw, before it reads the body. */
  static <T> BodyReader<T> after(Consumer<HttpHeaders> first, BodyReader<T> body) {
    return new Headed<>(first, body);
  }

  static BodyReader<JsonValue> document() {
    return oneObject("one JSON object", null, Function.identity());
  }

  static BodyReader<ListMeta> list(Consumer<byte[]> items) {
    return oneObject("a list", items, list -> finishList(list, items));
  }

  static BodyReader<Sample> sample() {
    AtomicReference<JsonValue> first = new AtomicReference<>(JsonValue.MISSING);
    AtomicLong seen = new AtomicLong();
    Consumer<byte[]> items =
        item -> {
          if (seen.getAndIncrement() == 0) {
            first.set(JsonValue.of(item));
          }
        };
    return oneObject(
        "a list",
        items,
        reply -> {
          ListMeta list = finishList(reply, items);
          Long remaining = list.continueToken() == null ? Long.valueOf(0) : list.remaining();
          Long count = remaining == null ? null : seen.get() + remaining;
          return new Sample(list.version(), count, requireNonNull(first.get()));
        });
  }

  static BodyReader<Void> events(String server, EventHandler events) {
    return new Split<>(
        new JsonSplitter(event -> deliver(server, JsonValue.of(event), events)), () -> null);
  }

  /** Reads the {@code Status} of a reply that is no success, and throws. */
  static <T> BodyReader<T> refusal(
      String phase, String server, int code, @Nullable String retryAfter) {
    ByteArrayOutputStream status = new ByteArrayOutputStream();
    return new BodyReader<>() {
      @Override
      public void read(byte[] chunk) {
        status.writeBytes(chunk);
        if (status.size() > MAX_STATUS_BYTES) {
          throw UpstreamException.refused(phase, server, code, JsonValue.MISSING, retryAfter);
        }
      }

      @Override
      public T end() {
        throw UpstreamException.refused(
            phase, server, code, Json.parse(status.toByteArray()), retryAfter);
      }
    };
  }

  private static <T> BodyReader<T> oneObject(
      String what, @Nullable Consumer<byte[]> items, Function<JsonValue, T> reading) {
    AtomicReference<byte @Nullable []> found = new AtomicReference<>();
    Consumer<byte[]> objects =
        object -> {
          if (found.getAndSet(object) != null) {
            throw new IllegalArgumentException("the reply is not " + what);
          }
        };
    return new Split<>(
        new JsonSplitter(objects, items),
        () -> {
          byte[] object = found.get();
          if (object == null) {
            throw new IllegalArgumentException("the reply is not " + what);
          }
          return reading.apply(JsonValue.of(object));
        });
  }

  private static ListMeta finishList(JsonValue list, Consumer<byte[]> items) {
    JsonValue left = list.get("items");
    if (!left.exists() || !(left.isArray() || left.isNull())) {
      throw new IllegalArgumentException("the reply is not a list");
    }
    left.elements().forEach(item -> items.accept(item.bytes()));
    JsonValue metadata = list.get("metadata");
    String version = ObjectMeta.version(list).text();
    if (!isVersion(version)) {
      throw UpstreamException.lasting(
          "list: this API's lists have no numeric resourceVersion, so it cannot be cached");
    }
    String token = metadata.get("continue").text();
    BigDecimal remaining = metadata.get("remainingItemCount").number();
    return new ListMeta(
        Long.parseLong(version),
        token.isEmpty() ? null : token,
        remaining == null ? null : remaining.longValue());
  }

  private static void deliver(String server, JsonValue event, EventHandler events) {
    String type = event.get(TYPE).text();
    JsonValue object = event.get(OBJECT);
    switch (type) {
      case "ADDED", "MODIFIED", "DELETED", "BOOKMARK" ->
          events.onEvent(EventType.valueOf(type), version(object), object);
      case "ERROR" -> {
        BigDecimal code = requireNonNullElse(object.get("code").number(), new BigDecimal(500));
        throw UpstreamException.refused("watch", server, code.intValue(), object, null);
      }
      default -> throw new IllegalArgumentException("the reply is not a watch event");
    }
  }

  private static boolean isVersion(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (!Character.isDigit(text.charAt(i))) {
        return false;
      }
    }
    return !text.isEmpty() && text.length() <= 18;
  }

  private static String version(JsonValue object) {
    String text = ObjectMeta.version(object).text();
    if (!isVersion(text)) {
      throw new IllegalArgumentException("the reply has no numeric resourceVersion");
    }
    return text;
  }
}
