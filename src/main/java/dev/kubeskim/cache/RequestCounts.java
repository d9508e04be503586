package dev.kubeskim.cache;

import dev.kubeskim.meta.Verb;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ObjLongConsumer;

/** How many requests have had each outcome. A caller cannot make up an outcome, so they are few. */
public final class RequestCounts {
  /** What was asked, and the status code of the answer. */
  public record Outcome(Verb verb, int code) {}

  private final Map<Outcome, LongAdder> counts = new ConcurrentHashMap<>();

  public void increment(Verb verb, int code) {
    counts.computeIfAbsent(new Outcome(verb, code), unused -> new LongAdder()).increment();
  }

  public void forEach(ObjLongConsumer<Outcome> action) {
    counts.forEach((outcome, count) -> action.accept(outcome, count.sum()));
  }
}
