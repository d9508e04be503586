package dev.kubeskim.auth;

import dev.kubeskim.auth.Reviewer.User;
import dev.kubeskim.meta.ResourceAttributes;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An authenticated caller, of whose rights many are to be reviewed. */
public final class Caller {
  /**
   * What came of some reviews.
   *
   * @param allowed the positions of the actions that the caller may do
   * @param dueIn when a request that stays open must ask again
   */
  public record Rights(BitSet allowed, Duration dueIn) {}

  private final User user;
  private final BulkReviews reviews;

  Caller(User user, BulkReviews reviews) {
    this.user = user;
    this.reviews = reviews;
  }

  /**
   * Reviews them all, or fails with a refusal: no action counts as denied for want of its review.
   * Thousands take milliseconds even if all are remembered, so this is not for an event loop.
   */
  public CompletableFuture<Rights> review(List<ResourceAttributes> actions) {
    return reviews.review(user, actions);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Caller caller && user.equals(caller.user);
  }

  @Override
  public int hashCode() {
    return user.hashCode();
  }

  /** The apiserver's message to one who is denied the action. */
  public String denial(ResourceAttributes action) {
    return Reviewer.forbidden(user, action);
  }
}
