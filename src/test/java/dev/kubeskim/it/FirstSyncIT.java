package dev.kubeskim.it;

import static dev.kubeskim.testbed.ScriptedUpstream.widget;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class FirstSyncIT {
  @Test
  void readsAre503AndReadinessIsDownUntilTheWholeFirstListIsIn() {
    CountDownLatch lastPage = new CountDownLatch(1);
    try (ScriptedUpstream upstream = ScriptedUpstream.start()) {
      upstream.onList(
          Script.page(7, "more", widget("a", 5)),
          Script.waitFor(lastPage).then(Script.list(7, widget("b", 6))));
      try (Skim skim = Skim.on(upstream).startUnready()) {
        skim.eventually(() -> assertThat(upstream.lists()).hasSize(2));

        for (String path :
            List.of(
                ScriptedUpstream.PATH,
                ScriptedUpstream.PATH + "?watch=true",
                ScriptedUpstream.path("a"),
                ScriptedUpstream.path("missing"))) {
          Reply reply = skim.api().get(path);
          assertThat(reply.failure(503)).contains("syncing");
          assertThat(reply.header("Retry-After")).isEqualTo("1");
        }
        assertHealth(skim, "started", 200, "UP");
        assertHealth(skim, "live", 200, "UP");
        assertHealth(skim, "ready", 503, "DOWN");
        assertThat(skim.state("widgets")).startsWith("syncing: ");

        lastPage.countDown();
        skim.awaitReady();

        assertThat(skim.api().get(ScriptedUpstream.PATH).names()).containsExactly("a", "b");
        assertHealth(skim, "live", 200, "UP");
        assertHealth(skim, "ready", 200, "UP");
        assertThat(skim.state("widgets")).isEqualTo("synced");
      }
    }
  }

  private static void assertHealth(Skim skim, String probe, int code, String status) {
    Reply reply = skim.management().get("/q/health/" + probe).expect(code);
    assertThat(reply.json().path("status").asText()).isEqualTo(status);
  }
}
