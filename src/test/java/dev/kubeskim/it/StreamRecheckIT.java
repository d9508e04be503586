package dev.kubeskim.it;

import static dev.kubeskim.testbed.ScriptedReviews.ALLOW;
import static dev.kubeskim.testbed.ScriptedUpstream.PATH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.util.List;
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

  @Test
  void aChainRestsOnOlderReviewsOnlyIfItMayWatch() {
    ControlPlane cluster = ControlPlane.shared();
    Crd widgets = cluster.crd().install();
    Account follower = cluster.account(cluster.namespace());
    Account lister = cluster.account(follower.namespace());
    List<Account.Grant> grants =
        List.of(follower.grant(widgets.rule("list", "watch")), lister.grant(widgets.rule("list")));
    try (Skim skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .set("skim.auth.mode", "kubernetes")
            .set("skim.auth.cache-ttl", "1s")
            .set("skim.auth.stream-recheck", "1h")
            .start()) {
      Http plain = skim.api().withToken(follower.token());
      Http following = plain.withHeader("Skim-Chain", "1");
      Http listing = skim.api().withToken(lister.token()).withHeader("Skim-Chain", "1");
      following.get(widgets.path()).ok();
      listing.get(widgets.path()).ok();

      grants.forEach(Account.Grant::revoke);

      skim.eventually(() -> listing.get(widgets.path()).failure(403));
      following.get(widgets.path()).ok();
      skim.eventually(() -> plain.get(widgets.path()).failure(403));
      following.get(widgets.path()).failure(403);
    }
  }

  private static long reviewsAt(ScriptedUpstream upstream) {
    return upstream.requests().stream().filter(it -> it.path().endsWith("reviews")).count();
  }
}
