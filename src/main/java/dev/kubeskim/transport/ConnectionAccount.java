package dev.kubeskim.transport;

import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.ClientMemory.Use;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.util.AttributeKey;

/**
 * What one connection holds of the {@link ClientMemory}, and since when it has been waiting for its
 * client. The meters in its pipeline keep it up to date, on its event loop.
 */
final class ConnectionAccount {
  static final AttributeKey<ConnectionAccount> KEY = AttributeKey.valueOf("kube-skim.account");
  static final long NEVER = Long.MAX_VALUE;

  private static final int ORDINARY_BYTES = 16 << 10;

  /** Enough for any request within the limits on URLs and headers that a real client makes. */
  private static final int UNUSUAL_BYTES = 128 << 10;

  private final Channel channel;
  private final ClientMemory memory;
  private final Ticks ticks;

  // Other threads read these three, to choose whom to cut off.
  private volatile long bytes;
  private volatile long waitingSince;
  private volatile long unfinishedSince;

  /** Requests that have been read, and whose responses the client has not yet taken in full. */
  private int requests;

  /** Those of them that are being answered. The others wait behind one, or for the client. */
  private volatile int exchanges;

  private int repliesOwed;
  private boolean hadLongAnswer;
  private boolean hasLongQueue;
  private boolean closed;

  /** When a long queue of its socket was last seen to change. */
  private volatile long queueMoved;

  /** A new connection owes its first request from the start. */
  ConnectionAccount(Channel channel, ClientMemory memory, Ticks ticks) {
    this.channel = channel;
    this.memory = memory;
    this.ticks = ticks;
    this.waitingSince = ticks.now();
    this.unfinishedSince = ticks.now();
  }

  Channel channel() {
    return channel;
  }

  long now() {
    return ticks.now();
  }

  long bytes() {
    return bytes;
  }

  /** Whether something that takes {@code total} bytes may take {@code more} of them now. */
  boolean hasRoom(long more, long total) {
    Use use = total <= ORDINARY_BYTES ? Use.SHORT : total <= UNUSUAL_BYTES ? Use.LONG : Use.LASTING;
    return more <= 0 || memory.hasRoom(use, more);
  }

  /** Counts a change in what one thing takes. With no room for it, cuts the connection off. */
  void resize(long from, long to) {
    if (!hasRoom(to - from, to)) {
      cutOffForRoom();
    }
    add(to - from);
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the event loop writes it.
  void add(long more) {
    if (more != 0 && !closed) {
      bytes += more;
      memory.add(more);
    }
  }

  int requests() {
    return requests;
  }

  void addRequests(int more) {
    requests += more;
    noteWaiting();
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the event loop writes it.
  void addExchanges(int more) {
    exchanges += more;
    noteWaiting();
  }

  /** Notes a long answer, and says whether there has been one before. */
  boolean noteLongAnswer() {
    boolean before = hadLongAnswer;
    hadLongAnswer = true;
    return before;
  }

  /** See {@link SendQueues}. */
  boolean hasLongQueue() {
    return hasLongQueue;
  }

  void setLongQueue(boolean isLong) {
    hasLongQueue = isLong;
  }

  void noteQueueMoved() {
    queueMoved = ticks.now();
  }

  /** The later of that time and when the client was last seen to take from a long queue. */
  long stillSince(long time) {
    return Math.max(time, queueMoved);
  }

  long unfinishedSince() {
    return unfinishedSince;
  }

  /** Notes when the oldest request that has not fully arrived began, or {@link #NEVER}. */
  void setUnfinishedSince(long since) {
    if (since != unfinishedSince) {
      unfinishedSince = since;
      noteWaiting();
    }
  }

  /** The client has sent a ping or the like, whose reply stays in memory if it does not read. */
  void oweReply() {
    resize((long) repliesOwed * Footprint.REPLY, (repliesOwed + 1L) * Footprint.REPLY);
    repliesOwed++;
    noteWaiting();
  }

  void forgetRepliesIfSent() {
    if (repliesOwed > 0
        && channel.bytesBeforeUnwritable() >= channel.config().getWriteBufferHighWaterMark()) {
      add((long) -repliesOwed * Footprint.REPLY);
      repliesOwed = 0;
      noteWaiting();
    }
  }

  private void noteWaiting() {
    boolean idle = exchanges == 0;
    boolean unread = requests > exchanges || repliesOwed > 0;
    boolean unfinished = unfinishedSince != NEVER;
    if (!idle && !unread && !unfinished) {
      waitingSince = NEVER;
    } else if (waitingSince == NEVER) {
      waitingSince = ticks.now();
    }
  }

  /**
   * Whether it has for a while been idle, or been waiting for its client to send or to read. Until
   * memory is very short, one slow stream does not cost the connection its others.
   */
  boolean lags() {
    return ticks.havePassed(Ticks.GRACE, stillSince(waitingSince))
        && (exchanges == 0 || memory.isVeryShort());
  }

  /** An idle connection is closed in good order, since the kernel may still be sending for it. */
  void shed() {
    if (requests > 0 || repliesOwed > 0 || hasLongQueue) {
      cutOff();
    } else if (channel.isOpen()) {
      channel.pipeline().firstContext().close();
    }
  }

  boolean isPastDeadline() {
    return ticks.havePassed(Ticks.DEADLINE, unfinishedSince);
  }

  void cutOffForRoom() {
    if (channel.isOpen()) {
      memory.countShed();
      cutOff();
    }
  }

  /** With a reset, since after an ordinary close the kernel would keep its unsent bytes. */
  void cutOff() {
    if (channel.isOpen()) {
      channel.config().setOption(ChannelOption.SO_LINGER, 0);
      channel.pipeline().firstContext().close();
    }
  }

  /**
   * The connection has closed. What it held is let go of in tasks that closing puts on the event
   * loop, and other connections are read before those run. So it stays counted until after them.
   * That takes two turns of the loop, which {@code Shedder} waits out.
   */
  void close(Runnable whenSettled) {
    closed = true;
    Runnable settle =
        () -> {
          memory.add(-bytes);
          whenSettled.run();
        };
    channel.eventLoop().execute(() -> channel.eventLoop().execute(settle));
  }
}
