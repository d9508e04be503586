package dev.kubeskim.forward;

import dev.kubeskim.meta.Verb;
import dev.kubeskim.request.ResourcePath;
import dev.kubeskim.request.Target;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ObjLongConsumer;
import java.util.regex.Pattern;

/**
 * What has been forwarded. Callers choose the paths, so a resource gets a name here only once the
 * apiserver has served it, and only so many do.
 */
@Singleton
public final class ForwardCounts {
  /** In place of a resource, for a path that names none. */
  public static final String NONE = "none";

  /** In place of a resource that has not earned a name. */
  public static final String OTHER = "other";

  static final int MOST_RESOURCES = 256;

  private static final Pattern NAME = Pattern.compile("[a-z0-9][a-z0-9.-]{0,316}");

  /**
   * What was forwarded, and why.
   *
   * @param resource as {@code skim.resources.NAME.resource} takes it, with its version
   */
  public record Kind(String resource, Verb verb, Route.Reason reason) {}

  private final Set<String> named = ConcurrentHashMap.newKeySet();
  private final Map<Kind, LongAdder> counts = new ConcurrentHashMap<>();
  private final LongAdder unanswered = new LongAdder();
  private final LongAdder lateWrites = new LongAdder();
  private final LongAdder streams = new LongAdder();

  /** Counts a request that the apiserver has answered with this status. */
  void answered(Target target, Route.Reason reason, int status) {
    Kind kind = new Kind(nameOf(target, status), target.verb(), reason);
    counts.computeIfAbsent(kind, unused -> new LongAdder()).increment();
  }

  private String nameOf(Target target, int status) {
    ResourcePath path = target.resource();
    if (path == null) {
      return NONE;
    }
    String name =
        path.resource() + "." + path.version() + (path.group().isEmpty() ? "" : "." + path.group());
    return named.contains(name) || (status / 100 == 2 && admit(name)) ? name : OTHER;
  }

  private synchronized boolean admit(String name) {
    if (named.size() < MOST_RESOURCES && NAME.matcher(name).matches()) {
      named.add(name);
    }
    return named.contains(name);
  }

  public void forEach(ObjLongConsumer<Kind> action) {
    counts.forEach((kind, count) -> action.accept(kind, count.sum()));
  }

  /** The requests that got no answer from the apiserver. */
  public LongAdder unanswered() {
    return unanswered;
  }

  /** The writes that were answered before the cache was seen to have them. */
  public LongAdder lateWrites() {
    return lateWrites;
  }

  /** The watches and followed logs that are open. */
  public LongAdder streams() {
    return streams;
  }
}
