package dev.kubeskim.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.ResourceType;
import io.vertx.core.http.HttpHeaders;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A client's watch. It pulls a batch of events from its cursor only when the client has taken the
 * last, so a slow client costs one batch and slows nobody. All but {@link #wake} runs on its loop.
 */
final class WatchStream implements Streams.Client {
  /** The longest watch. Without a timeout of its own, one lasts from half of this. */
  private static final long MAX_SECONDS = 3600;

  private static final int TICKS_A_BOOKMARK = 5;

  private final Read read;
  private final Workers workers;
  private final Outlet outlet;
  private final WatchCursor cursor;
  private final Streams.Lease lease;
  private final Runnable listener = this::wake;
  private final AtomicBoolean awake = new AtomicBoolean();
  private @Nullable WatchChannel channel;
  private @Nullable StatusException refusal;
  private @Nullable Runnable releaseView;

  /** Whether a batch is being made or sent. The cursor is not touched meanwhile. */
  private boolean busy;

  private boolean finishing;
  private boolean bookmarkDue;
  private long ticks;
  private boolean sending;
  private long sentAtTick;

  private WatchStream(
      Read read, WatchEvents events, Streams streams, Workers workers, Outlet outlet) {
    this.read = read;
    this.workers = workers;
    this.outlet = outlet;
    this.cursor = new WatchCursor(read.source().stores().get(0), read.query(), events);
    this.lease = streams.open(read, read.source().resource().counters().watchers(), this);
  }

  static void start(Read read, ResourceType type, Streams streams, Workers workers, Outlet outlet) {
    Exchange exchange = read.exchange();
    WatchEvents events = new WatchEvents(read.question(), read.source().resource().spec(), type);
    outlet.checkRoom();
    WatchStream stream =
        exchange.isHead() ? null : new WatchStream(read, events, streams, workers, outlet);
    read.exchange().describeCache();
    events.shape().warnings().forEach(exchange::warn);
    exchange.setHeader(HttpHeaders.CONTENT_TYPE, read.question().representation().contentType());
    if (stream == null) {
      exchange.begin(200);
      exchange.response().end();
    } else {
      stream.open();
    }
  }

  private void open() {
    long asked = requireNonNull(read.query().watch()).timeoutSeconds();
    long seconds =
        asked > 0
            ? Math.min(asked, MAX_SECONDS)
            : ThreadLocalRandom.current().nextLong(MAX_SECONDS / 2, MAX_SECONDS);
    lease.after(Duration.ofSeconds(seconds), this::timeOut);
    read.source().subscribe(listener);
    // Before the headers: whatever the client does once it has them is after the starting point.
    position();
    WatchChannel.open(read.exchange(), outlet, this::disconnected)
        .onComplete(
            opened -> {
              channel = opened;
              pump();
            },
            failure -> {
              disconnected();
              read.exchange().fail(StatusException.badRequest("the WebSocket handshake failed"));
            });
  }

  /** A client whose timeout is short must still learn that its version is not coming. */
  private void timeOut() {
    if (!busy && cursor.isWaiting()) {
      refuse(cursor.notReached());
    } else {
      finish();
    }
  }

  private void wake() {
    if (awake.compareAndSet(false, true)) {
      read.exchange()
          .context()
          .runOnContext(
              unused -> {
                awake.set(false);
                pump();
              });
    }
  }

  private void position() {
    try {
      cursor.position(
          view -> releaseView = outlet.holdViews(List.of(view), read.exchange(), this::cutOff));
    } catch (StatusException e) {
      refusal = requireNonNullElse(refusal, e);
    }
  }

  /** The error follows the write that the client has yet to take, but the objects go at once. */
  private void cutOff() {
    if (releaseView != null) {
      refuse(StatusException.expired("the initial events were read too slowly: list again"));
      boolean atWorker = busy && !sending;
      if (!atWorker) {
        letGoOfUnneededView();
      }
    }
  }

  private void pump() {
    WatchChannel to = channel;
    if (to == null || busy || !lease.isOpen()) {
      return;
    }
    position();
    if (refusal != null) {
      letGoOfUnneededView();
      end(to, WatchEvent.error(refusal));
    } else if (finishing && !cursor.isInitial()) {
      // Initial events are never cut short: a client would resume as if it had them all.
      end(to, cursor.bookmark());
    } else if (!outlet.isFullForWatchers()) {
      busy = true;
      if (cursor.isInitial()) {
        workers
            .run(read.exchange().context(), cursor::next)
            .onComplete(batch -> send(to, batch), this::failed);
      } else {
        try {
          send(to, cursor.next());
        } catch (RuntimeException e) {
          failed(e);
        }
      }
    }
  }

  private void send(WatchChannel to, List<WatchEvent> batch) {
    letGoOfUnneededView();
    WatchEvent bookmark = bookmarkDue ? cursor.bookmark() : null;
    bookmarkDue = false;
    if (bookmark != null) {
      batch.add(bookmark);
    }
    if (batch.isEmpty()) {
      sent();
    } else {
      sending = true;
      sentAtTick = ticks;
      to.send(batch).onComplete(unused -> sent(), failure -> disconnected());
    }
  }

  private void letGoOfUnneededView() {
    if (!cursor.isInitial()) {
      letGoOfView();
    } else if (refusal != null) {
      cursor.abandon(refusal);
      letGoOfView();
    }
  }

  private void letGoOfView() {
    if (releaseView != null) {
      releaseView.run();
      releaseView = null;
    }
  }

  private void sent() {
    sending = false;
    busy = false;
    if (finishing || refusal != null || cursor.isBehind()) {
      wake();
    }
  }

  private void failed(Throwable failure) {
    busy = false;
    refuse(failure);
  }

  private void end(WatchChannel to, @Nullable WatchEvent lastEvent) {
    disconnected();
    if (lastEvent != null) {
      to.send(List.of(lastEvent));
    }
    to.end();
  }

  @Override
  public void tick() {
    bookmarkDue |= ++ticks % TICKS_A_BOOKMARK == 0;
    // When memory is short, a client that is not reading goes before it can hold up the others.
    if (sending && ticks - sentAtTick > 2 && outlet.isFullForWatchers()) {
      cutOff();
      disconnected();
      read.exchange().abort();
    }
    pump();
  }

  @Override
  public void refuse(Throwable reason) {
    if (refusal == null) {
      refusal = StatusException.of(reason);
    }
    pump();
  }

  @Override
  public void finish() {
    pump();
    finishing = true;
    pump();
  }

  @Override
  public void disconnected() {
    lease.close();
    letGoOfView();
    read.source().unsubscribe(listener);
  }
}
