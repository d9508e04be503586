package dev.kubeskim.encode;

import dev.kubeskim.cache.Allowance;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.Document;
import dev.kubeskim.memory.Memos;
import dev.kubeskim.meta.ObjectKey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives an encoder's items, and keeps them for later queries. So an item is made once for each
 * version of its object, whichever query selects it.
 */
public final class Items {
  /** A larger item is made anew each time. */
  private static final int MAX_KEPT_BYTES = 8 << 10;

  /** In a list over several resources, this names the first, and equal keys displace each other. */
  private record Topic(List<?> recipe, String resource) implements Memos.Topic<ObjectKey, Kept> {}

  private record Kept(long stamp, Item item, int heapBytes) implements Memos.Weighed {}

  /** A {@link Kept}, and its key's strings, which may outlast their object. */
  private static final int KEPT_BYTES = 32 + 40;

  private final Encoder encoder;
  private final Memos.@Nullable Memo<ObjectKey, Kept> memo;

  /** Keeps nothing. */
  public Items(Encoder encoder) {
    this.encoder = encoder;
    this.memo = null;
  }

  /** For objects of these views. */
  public Items(Encoder encoder, List<View> views) {
    this.encoder = encoder;
    List<?> recipe = encoder.recipe();
    this.memo =
        recipe.isEmpty() || views.isEmpty()
            ? null
            : views
                .get(0)
                .store()
                .memos()
                .of(new Topic(recipe, views.get(0).type().qualifiedName()));
  }

  public Encoder encoder() {
    return encoder;
  }

  /** Whether an earlier query has left some. */
  public boolean areKept() {
    return memo != null && !memo.isEmpty();
  }

  public Item of(Document row, Allowance allowance) {
    if (memo == null || !(row instanceof StoredObject object)) {
      return make(row, allowance);
    }
    ObjectKey key = object.key();
    Kept kept = memo.get(key);
    if (kept != null && kept.stamp() == object.stamp()) {
      allowance.spend(4L * Allowance.STEP + kept.heapBytes());
      return kept.item();
    }
    Item item = make(object, allowance);
    if (item.heapBytes() <= MAX_KEPT_BYTES) {
      int bytes = KEPT_BYTES + key.name().length() + item.heapBytes();
      memo.offer(key, new Kept(object.stamp(), item, bytes));
    }
    return item;
  }

  private Item make(Document row, Allowance allowance) {
    allowance.spend((long) encoder.effort() * row.json().length);
    return encoder.prepare(row);
  }
}
