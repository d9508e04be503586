package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.ClientWebSocket;
import io.vertx.core.http.WebSocketClient;
import io.vertx.core.http.WebSocketClientOptions;
import io.vertx.core.http.WebSocketConnectOptions;
import io.vertx.core.http.impl.WebSocketInternal;
import io.vertx.core.net.PemTrustOptions;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodySubscribers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Flow;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.awaitility.core.ConditionTimeoutException;

/** An open watch, whose events are collected in the background. */
public final class Watch implements AutoCloseable {
  public record Event(String type, JsonNode object) {
    public String name() {
      return Json.name(object);
    }

    public String key() {
      return Json.key(object);
    }

    public String version() {
      return Json.version(object);
    }

    /** {@code ADDED name}, {@code BOOKMARK} or {@code ERROR 410}. */
    public String summary() {
      return switch (type) {
        case "BOOKMARK" -> type;
        case "ERROR" -> type + " " + object.path("code").asInt();
        default -> type + " " + name();
      };
    }
  }

  public enum End {
    /** The server finished the response, or closed the WebSocket normally. */
    CLEAN,
    /** The connection was lost, or carried something other than events. */
    BROKEN
  }

  private static final Short NORMAL_CLOSURE = 1000;

  private final Queue<Event> events = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<End> end = new CompletableFuture<>();
  private volatile HttpHeaders headers = HttpHeaders.of(Map.of(), (name, value) -> true);
  private volatile Runnable disconnect = () -> {};
  private volatile Throwable failure;

  private Watch() {}

  static Watch overHttp(HttpClient client, HttpRequest request) {
    Watch watch = new Watch();
    CompletableFuture<Void> opened = new CompletableFuture<>();
    client
        .sendAsync(
            request,
            response -> {
              if (response.statusCode() != 200) {
                return BodySubscribers.mapping(
                    BodySubscribers.ofString(UTF_8), body -> response.statusCode() + " " + body);
              }
              watch.headers = response.headers();
              return BodySubscribers.<Lines, String>fromLineSubscriber(
                  watch.new Lines(opened), lines -> "", UTF_8, "\n");
            })
        // Once the watch has opened, neither outcome has an effect.
        .whenComplete(
            (refusal, error) ->
                opened.completeExceptionally(
                    error != null ? error : new AssertionError(request + ": " + refusal.body())));
    Http.finish(opened);
    return watch;
  }

  /**
   * With Vert.x's client, since Java 17's garbles a long message that arrives with the handshake.
   *
   * @param authority the PEM file to trust, or null without TLS
   */
  static Watch overWebSocket(URI uri, Map<String, String> headers, Path authority) {
    var options = new WebSocketClientOptions().setMaxFrameSize(1 << 24).setMaxMessageSize(1 << 24);
    if (authority != null) {
      options.setSsl(true).setTrustOptions(new PemTrustOptions().addCertPath(authority.toString()));
    }
    WebSocketClient client = Sockets.VERTX.createWebSocketClient(options);
    Watch watch = new Watch();
    ClientWebSocket socket = client.webSocket();
    socket.textMessageHandler(watch::receive).exceptionHandler(watch::fail);
    socket.closeHandler(
        unused -> {
          boolean normal = Objects.equals(socket.closeStatusCode(), NORMAL_CLOSURE);
          watch.end.complete(normal ? End.CLEAN : End.BROKEN);
          client.close();
        });
    var target = new WebSocketConnectOptions().setHost(uri.getHost()).setPort(uri.getPort());
    target.setURI(uri.getRawPath() + "?" + uri.getRawQuery());
    headers.forEach(target::putHeader);
    var opened =
        (WebSocketInternal)
            Http.finish(socket.connect(target).toCompletionStage().toCompletableFuture());
    // With no closing handshake, as when a client vanishes.
    watch.disconnect = opened.channelHandlerContext()::close;
    return watch;
  }

  /** The first value of a response header, or null. A WebSocket shows none. */
  public String header(String name) {
    return headers.firstValue(name).orElse(null);
  }

  /** Every event so far. */
  public List<Event> events() {
    return List.copyOf(events);
  }

  /** The events so far, less bookmarks. */
  public List<Event> changes() {
    return events.stream().filter(event -> !event.type().equals("BOOKMARK")).toList();
  }

  /** The {@link Event#summary} of each of the {@link #changes}. */
  public List<String> summaries() {
    return changes().stream().map(Event::summary).toList();
  }

  /** Waits for at least this many {@link #changes}, and returns all there are. */
  public List<Event> awaitChanges(int count) {
    awaitCondition(count + " changes", () -> changes().size() >= count);
    return changes();
  }

  /** Waits for the first event, past or future, that matches. */
  public Event await(Predicate<Event> wanted) {
    awaitCondition("a matching event", () -> events.stream().anyMatch(wanted));
    return events.stream().filter(wanted).findFirst().orElseThrow();
  }

  /** Waits for the first event with this {@link Event#summary}. */
  public Event await(String summary) {
    return await(event -> event.summary().equals(summary));
  }

  public boolean isOpen() {
    return !end.isDone();
  }

  public End awaitEnd() {
    awaitCondition("the end", end::isDone);
    return end.join();
  }

  @Override
  public void close() {
    end.complete(End.BROKEN);
    disconnect.run();
  }

  private void awaitCondition(String what, BooleanSupplier condition) {
    try {
      Eventually.await()
          .pollInterval(Duration.ofMillis(10))
          .until(() -> end.isDone() || condition.getAsBoolean());
    } catch (ConditionTimeoutException e) {
      // Reported below, with what did arrive.
    }
    if (!condition.getAsBoolean()) {
      List<String> seen = events.stream().map(Event::summary).toList();
      throw new AssertionError(
          "expected %s; the watch is %s after %d events, lastly %s"
              .formatted(
                  what,
                  isOpen() ? "open" : end.join(),
                  seen.size(),
                  seen.subList(Math.max(0, seen.size() - 20), seen.size())),
          failure);
    }
  }

  private void receive(String text) {
    try {
      JsonNode event = Json.parse(text);
      events.add(new Event(event.required("type").asText(), event.required("object")));
    } catch (RuntimeException e) {
      fail(e);
      disconnect.run();
    }
  }

  private void fail(Throwable cause) {
    failure = cause;
    end.complete(End.BROKEN);
  }

  private final class Lines implements Flow.Subscriber<String> {
    private final CompletableFuture<Void> opened;

    Lines(CompletableFuture<Void> opened) {
      this.opened = opened;
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      disconnect = subscription::cancel;
      opened.complete(null);
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(String line) {
      receive(line);
    }

    @Override
    public void onError(Throwable cause) {
      fail(cause);
    }

    @Override
    public void onComplete() {
      end.complete(End.CLEAN);
    }
  }

  /** Started by the first WebSocket. */
  private static final class Sockets {
    static final Vertx VERTX = Vertx.vertx(new VertxOptions().setUseDaemonThread(true));
  }
}
