package dev.kubeskim.it;

import static dev.kubeskim.testbed.ScriptedReviews.ALLOW;
import static dev.kubeskim.testbed.ScriptedUpstream.PATH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Good callers, when they come all at once or when the apiserver is busy. */
class ReviewCrowdIT {
  @AutoClose private static final ScriptedUpstream upstream = ScriptedUpstream.start();
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    skim = Skim.on(upstream).set("skim.auth.mode", "kubernetes").javaOpts("-Xmx64m").start();
  }

  @Test
  void aCrowdOfGoodTokensIsServedOverFewConnections() {
    CountDownLatch arrived = new CountDownLatch(32);
    Set<Integer> connections = ConcurrentHashMap.newKeySet();
    Script note =
        review -> {
          if (connections.add(review.clientPort())) {
            arrived.countDown();
          }
        };
    upstream.onReview(note.then(Script.waitFor(arrived)).then(ALLOW));

    List<CompletableFuture<Reply>> replies =
        Stream.generate(ReviewCrowdIT::newcomer).limit(250).toList();

    assertThat(replies).extracting(reply -> reply.join().status()).containsOnly(200);
    assertThat(connections).hasSize(32);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aReviewOfEitherKindIsMadeAgainAfterA429OrALostConnection(boolean answered) {
    Script failure = answered ? Script.status(429, "TooManyRequests") : Script.drop();
    Set<String> failed = ConcurrentHashMap.newKeySet();
    upstream.onReview(review -> (failed.add(review.path()) ? failure : ALLOW).play(review));

    newcomer().join().ok();

    assertThat(failed).hasSize(2);
  }

  @Test
  void aReviewThatCannotBeMadeIsA503WithRetryAfter() {
    upstream.onReview(Script.status(429, "TooManyRequests").withHeader("Retry-After", "60"));

    Reply reply = newcomer().join();

    assertThat(reply.failure(503)).contains("TokenReview", "429");
    assertThat(reply.header("Retry-After")).isEqualTo("1");
  }

  @Test
  void longNamesAreNotKeptWithTheirReviews() {
    upstream.onReview(ALLOW);
    Http api = skim.api().withToken(Scratch.name("token"));
    String stem = "/api/v1/namespaces/" + "a".repeat(30_000);
    api.get(stem).failure(403);
    long before = skim.liveHeap();

    for (int i = 0; i < 300; i++) {
      api.get(stem + i).failure(403);
    }

    assertThat(skim.liveHeap() - before).isLessThan(4 << 20);
  }

  private static CompletableFuture<Reply> newcomer() {
    return skim.api().withToken(Scratch.name("token")).getAsync(PATH);
  }
}
