package dev.kubeskim.soak;

import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Skim;
import java.time.Instant;

/** A kube-skim under test, behind a relay of its own. It can be killed and started again. */
final class Subject implements AutoCloseable {
  private final Relay relay;
  private final Skim.Builder builder;
  private volatile Skim skim;
  private volatile Instant excusedUntil = Instant.MIN;

  Subject(Relay relay, Skim.Builder builder) {
    this.relay = relay;
    this.builder = builder;
    skim = builder.start();
  }

  /** The present process. */
  Skim skim() {
    return skim;
  }

  Relay relay() {
    return relay;
  }

  /** With SIGKILL. The new process cannot reach the apiserver until the relay is thawed. */
  void killAndStartCutOff() {
    excuseRefusals();
    skim.close();
    relay.refuse();
    skim = builder.startUnready();
    endExcuse();
  }

  /** Until {@link #endExcuse}, a plain refusal or a broken connection is no wrong answer. */
  void excuseRefusals() {
    excusedUntil = Instant.MAX;
  }

  void endExcuse() {
    excusedUntil = excusedUntil.equals(Instant.MAX) ? Instant.now() : excusedUntil;
  }

  boolean mayRefuse(Instant asked) {
    return asked.isBefore(excusedUntil);
  }

  @Override
  public void close() {
    skim.close();
  }
}
