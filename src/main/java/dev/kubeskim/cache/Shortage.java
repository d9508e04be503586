package dev.kubeskim.cache;

import static dev.kubeskim.meta.Phrases.size;
import static java.util.stream.Collectors.joining;

import dev.kubeskim.json.Json;
import dev.kubeskim.memory.MemoryBudget;

/**
 * Why a resource is refused memory, and what it would take. It names fields, and never a value.
 *
 * @param need of all its stores together, with what they take when empty; its fields are those of
 *     the stores that were refused
 * @param limitMib the container's memory limit that would hold it beside the running resources
 * @param message all of that in one line, with what to do
 */
public record Shortage(Cause cause, Need need, long limitMib, String message) {
  private static final int FIELDS_NAMED = 3;

  /** From the mildest to the worst. */
  public enum Cause {
    /** It fits, but not beside what is there for a while, such as its own earlier content. */
    BUSY,
    /** It is over its {@code max-bytes}. Its stores go on serving what they have, as stale. */
    MAX_BYTES,
    /** The pool is full, and it was the largest. It has given its objects up. */
    POOL,
    /** The pool has no room even for its empty stores, so it was never started. */
    STORES
  }

  static Shortage of(Cause cause, Need need, ResourceSpec spec, long pool, long usedByOthers) {
    long heap = MemoryBudget.heapMibFor(usedByOthers + need.heapBytes());
    long limit = MemoryBudget.limitMibFor(heap);
    String needs = need.complete() ? "needs " : "needs at least ";
    String ofHeap = needs + size(need.heapBytes()) + " of heap " + describe(need);
    String others = usedByOthers == 0 ? "" : ", and others hold " + size(usedByOthers) + " of it";
    String message =
        switch (cause) {
          case BUSY ->
              "there was no memory to list it beside the objects that are being replaced: it %s. If this lasts, add memory"
                  .formatted(ofHeap);
          case MAX_BYTES ->
              "the trimmed objects are over %s (%s bytes): it %s%s bytes %s. Trim more, or raise it and the heap"
                  .formatted(
                      spec.key("max-bytes"), spec.maxBytes(), needs, need.weight(), describe(need));
          case POOL ->
              "the memory pool of %s is full%s: this resource %s. Trim it with %s, or raise the memory limit to %sMi (a heap of %s MiB)"
                  .formatted(size(pool), others, ofHeap, spec.key("keep"), limit, heap);
          case STORES ->
              "the memory pool of %s has no room for more caches%s: this resource needs %s before it has any objects, %s for each namespace that is listed. Cache fewer resources, set %s in place of a long list of namespaces, or raise the memory limit to at least %sMi (a heap of %s MiB)"
                  .formatted(
                      size(pool),
                      others,
                      size(need.heapBytes()),
                      size(MemoryBudget.STORE),
                      spec.key("namespace-selector"),
                      limit,
                      heap);
        };
    return new Shortage(cause, need, limit, message);
  }

  private static String describe(Need need) {
    String heaviest =
        need.fields().fields().stream()
            .limit(FIELDS_NAMED)
            .map(field -> Json.cite(field.path()) + " " + size(field.bytes()))
            .collect(joining(", "));
    return "for %s %s with %s of JSON"
            .formatted(
                need.objects(), need.objects() == 1 ? "object" : "objects", size(need.heldBytes()))
        + (heaviest.isEmpty() ? "" : ", whose heaviest fields are " + heaviest);
  }
}
