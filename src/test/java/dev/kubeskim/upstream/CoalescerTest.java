package dev.kubeskim.upstream;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CoalescerTest {
  private final FakeClock clock = new FakeClock();
  private final Coalescer<String, String> documents = new Coalescer<>(clock::after);
  private final List<CompletableFuture<String>> reads = new ArrayList<>();

  @Test
  void aCrowdSharesOneReadThatWasSentAfterItCame() {
    CompletableFuture<String> first = get("/version");
    List<CompletableFuture<String>> crowd =
        Stream.generate(() -> get("/version")).limit(300).toList();
    assertThat(reads).hasSize(1);

    clock.pass(ofSeconds(1));
    reads.get(0).complete("old");
    reads.get(1).complete("new");

    assertThat(reads).hasSize(2);
    assertThat(first).isCompletedWithValue("old");
    assertThat(crowd).map(CompletableFuture::join).containsOnly("new");
  }

  @Test
  void aFailureIsSharedAndNotRemembered() {
    get("/version");
    CompletableFuture<String> second = get("/version");
    clock.pass(ofSeconds(1));
    reads.get(1).completeExceptionally(new UpstreamException(503, "down"));

    assertThat(second).isCompletedExceptionally();
    CompletableFuture<String> third = get("/version");
    clock.pass(ofMillis(100));
    assertThat(third).isNotDone();
    assertThat(reads).hasSize(3);
  }

  @Test
  void aKeyWhoseReadsHangIsReadOnceASecond() {
    for (int i = 0; i < 100; i++) {
      get("/version");
      clock.pass(ofMillis(100));
    }

    assertThat(reads).hasSize(11);
  }

  @Test
  void aKeyThatIsAnsweredIsReadAgainAfterATenthOfASecond() {
    get("/version");
    get("/version");
    reads.get(0).complete("old");

    clock.pass(ofMillis(100));

    assertThat(reads).hasSize(2);
  }

  @Test
  void keysDoNotWaitForEachOther() {
    get("/version");
    get("/apis");

    assertThat(reads).hasSize(2);
  }

  private CompletableFuture<String> get(String path) {
    return documents.get(
        path,
        () -> {
          reads.add(new CompletableFuture<>());
          return reads.get(reads.size() - 1);
        });
  }
}
