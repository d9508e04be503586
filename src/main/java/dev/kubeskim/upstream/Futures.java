package dev.kubeskim.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Supplier;

/** {@code try} and {@code catch} for futures. */
final class Futures {
  private Futures() {}

  static CompletableFuture<Void> done() {
    return completedFuture(null);
  }

  /** The work's future, or a failed one if it throws before it has one. */
  static <T> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> work) {
    return done().thenCompose(unused -> work.get());
  }

  /** Gives an {@link UpstreamException} to the handler, which may throw it on. Others pass. */
  static <T> CompletableFuture<T> catching(
      CompletableFuture<T> work, Function<UpstreamException, CompletableFuture<T>> handler) {
    return work.exceptionallyCompose(
        failure ->
            cause(failure) instanceof UpstreamException known
                ? handler.apply(known)
                : failedFuture(failure));
  }

  /** What was thrown, without the wrapping that a dependent future gives it. */
  static Throwable cause(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CompletionException && cause != null ? cause : failure;
  }

  /** Has one future end as another does. */
  static <T> void relay(CompletableFuture<T> from, CompletableFuture<T> to) {
    from.whenComplete(
        (value, failure) -> {
          if (failure == null) {
            to.complete(value);
          } else {
            to.completeExceptionally(cause(failure));
          }
        });
  }
}
