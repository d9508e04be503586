package dev.kubeskim.it;

import static dev.kubeskim.testbed.ScriptedReviews.ALLOW;
import static dev.kubeskim.testbed.ScriptedUpstream.PATH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import org.junit.jupiter.api.Test;

class StreamRecheckIT {
  @Test
  void anOpenWatchOutlastsTheTtlWithNoReviewButNotARefusalOfItsToken() {
    try (ScriptedUpstream upstream = ScriptedUpstream.start();
        Skim skim =
            Skim.on(upstream)
                .set("skim.auth.mode", "kubernetes")
                .set("skim.auth.cache-ttl", "1s")
                .set("skim.auth.stream-recheck", "1h")
                .start()) {
      upstream.onReview(ALLOW);
      Http caller = skim.api().withToken("caller");
      try (Watch idle = caller.watch(PATH);
          Watch brief = caller.watch(PATH, "timeoutSeconds", "4")) {
        long reviews = reviewsAt(upstream);

        assertThat(brief.awaitEnd()).isEqualTo(Watch.End.CLEAN);
        assertThat(reviewsAt(upstream)).isEqualTo(reviews).isPositive();

        upstream.onReview(Script.body("{\"status\":{\"authenticated\":false}}"));
        caller.get(PATH).failure(401);
        idle.await("ERROR 401");
      }
    }
  }

  private static long reviewsAt(ScriptedUpstream upstream) {
    return upstream.requests().stream().filter(it -> it.path().endsWith("reviews")).count();
  }
}
