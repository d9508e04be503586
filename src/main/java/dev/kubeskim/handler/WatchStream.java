package dev.kubeskim.handler;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.View;
import dev.kubeskim.encode.WatchEncoder;
import dev.kubeskim.encode.WatchEvent;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.WatchCursor;
import dev.kubeskim.query.WatchCursor.Phase;
import dev.kubeskim.response.ReadExchange;
import dev.kubeskim.response.ResponseWriter;
import dev.kubeskim.response.WatchChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A client's watch. It pulls a batch of events from its cursor only when the client has taken the
 * last, so a slow client costs one batch and slows nobody. All but {@link #nextIfRoom} runs on its
 * loop.
 */
final class WatchStream implements OpenRequests.Client {
  /** The longest watch. Without a timeout of its own, one lasts from half of this. */
  private static final long MAX_SECONDS = 3600;

  private static final int TICKS_A_BOOKMARK = 5;

  /** Once open, a stream goes round from IDLE to SENDING. It can close in any state. */
  private enum State {
    /** The headers or the WebSocket handshake are on their way. */
    OPENING,
    /** The client has taken all that it was sent. */
    IDLE,
    /** The cursor is making a batch, perhaps on a worker, and nothing else may touch it. */
    ENCODING,
    /** The client has yet to take the batch. */
    SENDING,
    CLOSED
  }

  private final ResponseWriter writer;
  private final ReadExchange read;
  private final Rounds rounds;
  private final Rounds.Member member;
  private final WatchCursor cursor;
  private final OpenRequests.Lease lease;

  private State state = State.OPENING;
  private @Nullable WatchChannel channel;
  private @Nullable Reservation initialView;
  private boolean turnQueued;
  private long ticks;
  private long bookmarkAtTick = TICKS_A_BOOKMARK;

  // Why the stream is to end when it is next IDLE: with an error, or else in good order.
  private @Nullable StatusException refusal;
  private boolean timeIsUp;

  WatchStream(
      ReadExchange read,
      WatchEncoder events,
      OpenRequests open,
      ResponseWriter writer,
      Rounds rounds) {
    this.rounds = rounds;
    this.member = rounds.member(this::pump);
    this.writer = writer;
    this.read = read;
    this.cursor =
        new WatchCursor(
            read.scope().only().stores().get(0),
            read.scope().only().namespace(),
            read.options(),
            events,
            member::wake);
    this.lease = open.open(read, this);
  }

  void open() {
    long asked = Math.min(requireNonNull(read.options().watch()).timeoutSeconds(), MAX_SECONDS);
    long seconds =
        asked > 0 ? asked : ThreadLocalRandom.current().nextLong(MAX_SECONDS / 2, MAX_SECONDS);
    lease.after(Duration.ofSeconds(seconds), this::timeOut);
    // Before the headers: whatever the client does once it has them is after the starting point.
    position();
    WatchChannel.open(read.exchange(), writer.socket(), this::disconnected)
        .onComplete(
            opened -> {
              channel = opened;
              enter(State.IDLE);
              pump();
            },
            failure -> {
              disconnected();
              read.exchange().fail(StatusException.badRequest("the WebSocket handshake failed"));
            });
  }

  /** If the stream is idle, ends it or begins the next batch. */
  private void pump() {
    if (state != State.IDLE) {
      return;
    }
    position();
    boolean initial = cursor.phase() == Phase.INITIAL_EVENTS;
    if (refusal != null) {
      end(WatchEvent.error(refusal));
    } else if (timeIsUp && !initial && !cursor.isInDifference()) {
      // Initial events are never cut short: a client would resume as if it had them all.
      // Nor is a difference: a client that resumed from within it would have to list again.
      end(cursor.bookmark());
    } else if (hasRoom()) {
      enter(State.ENCODING);
      if (initial) {
        writer
            .workers()
            .run(read.exchange(), cursor.initialCost(), this::nextIfRoom)
            .onComplete(this::send, this::failed);
        return;
      }
      try {
        send(cursor.next());
      } catch (RuntimeException e) {
        failed(e);
      }
    }
  }

  private boolean hasRoom() {
    return !writer.buffers().isFullForWatchers(read.exchange().writesFromHeap());
  }

  /** A crowd may have found room together, before any of them had its turn at a worker. */
  private List<WatchEvent> nextIfRoom() {
    return hasRoom() ? cursor.next() : new ArrayList<>();
  }

  private void position() {
    try {
      View view = cursor.position();
      if (view != null) {
        initialView =
            writer.slowReaders().add(List.of(view), () -> read.exchange().execute(this::cutOff));
      }
    } catch (StatusException e) {
      refusal = requireNonNullElse(refusal, e);
    }
  }

  private void send(List<WatchEvent> batch) {
    enter(State.SENDING);
    if (cursor.phase() != Phase.INITIAL_EVENTS || refusal != null || state == State.CLOSED) {
      releaseInitialView();
    }
    if (ticks >= bookmarkAtTick) {
      bookmarkAtTick = (ticks / TICKS_A_BOOKMARK + 1) * TICKS_A_BOOKMARK;
      Optional.ofNullable(cursor.bookmark()).ifPresent(batch::add);
    }
    if (batch.isEmpty() || state == State.CLOSED) {
      sent();
    } else {
      requireNonNull(channel).send(batch).onComplete(unused -> sent(), failure -> disconnected());
    }
  }

  private void sent() {
    enter(State.IDLE);
    if (timeIsUp || refusal != null || cursor.hasBacklog()) {
      goOn();
    } else if (cursor.isBehind()) {
      member.wake();
    }
  }

  /** A stream that has more than a batch to send must not wait for rounds. */
  private void goOn() {
    if (!turnQueued) {
      turnQueued = true;
      rounds.soon(
          () -> {
            turnQueued = false;
            pump();
          });
    }
  }

  private void failed(Throwable failure) {
    enter(State.IDLE);
    releaseInitialView();
    refuse(failure);
  }

  private void enter(State next) {
    state = state == State.CLOSED ? state : next;
  }

  /** A stream that has closed has done this already, or does it when its worker returns. */
  private void releaseInitialViewUnlessAtWorker() {
    if (state != State.ENCODING && state != State.CLOSED) {
      releaseInitialView();
    }
  }

  private void releaseInitialView() {
    if (initialView != null) {
      cursor.abandonInitialEvents();
      initialView.release();
      initialView = null;
    }
  }

  private void end(@Nullable WatchEvent lastEvent) {
    disconnected();
    if (lastEvent != null) {
      requireNonNull(channel).send(List.of(lastEvent));
    }
    requireNonNull(channel).end();
  }

  private void cutOff() {
    if (initialView != null) {
      refuse(StatusException.expired("the initial events were read too slowly: list again"));
    }
  }

  /** A client whose timeout is short must still learn that its version is not coming. */
  private void timeOut() {
    pump();
    if (state != State.ENCODING && cursor.waitsInVain()) {
      refuse(cursor.notReached());
    } else {
      finish();
    }
  }

  /** Writes that do not concern it do not wake it, so this brings its bookmarks and fences. */
  @Override
  public void tick() {
    ticks++;
    pump();
  }

  /** The error follows any write that the client has yet to take, but the objects go at once. */
  @Override
  public void refuse(Throwable reason) {
    if (refusal == null) {
      refusal = StatusException.of(reason);
    }
    releaseInitialViewUnlessAtWorker();
    pump();
  }

  @Override
  public void finish() {
    pump();
    timeIsUp = true;
    pump();
  }

  @Override
  public void disconnected() {
    releaseInitialViewUnlessAtWorker();
    enter(State.CLOSED);
    lease.closeAnd(cursor::close);
  }
}
