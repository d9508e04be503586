package dev.kubeskim.query;

import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.View;
import java.util.List;
import java.util.function.BiPredicate;

/** How far the change logs of some stores have been looked at. It keeps nothing of them alive. */
public final class LogPositions {
  private final Object[] logs;
  private final long[] positions;

  public LogPositions(List<View> views) {
    this.logs = views.stream().map(view -> view.log().id()).toArray();
    this.positions = views.stream().mapToLong(View::position).toArray();
  }

  /** Whether the views are at these very positions. */
  boolean isAt(List<View> views) {
    return isUntouched(views, (view, change) -> true, 0);
  }

  /**
   * Whether the views follow from these positions by writes of which none matters, and by no
   * relist.
   *
   * @param maxBytes how much of changed objects to look at, before giving up with false
   */
  public boolean isUntouched(List<View> views, BiPredicate<View, Change> matters, long maxBytes) {
    long bytes = 0;
    for (int i = 0; i < views.size(); i++) {
      View now = views.get(i);
      if (!now.log().id().equals(logs[i]) || now.position() < positions[i]) {
        return false;
      }
      for (long position = positions[i]; position < now.position(); position++) {
        Change change = now.log().get(position);
        bytes += change == null ? 0 : change.bytes();
        if (change == null || change.relisted() || bytes > maxBytes || matters.test(now, change)) {
          return false;
        }
      }
    }
    return true;
  }
}
