package dev.kubeskim.it;

import static dev.kubeskim.testbed.ScriptedUpstream.PATH;
import static dev.kubeskim.testbed.ScriptedUpstream.widget;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Upstreams that would make a cache look absent, healthy or small when it is not. */
class FalseAnswersIT {
  @AutoClose private final ScriptedUpstream upstream = ScriptedUpstream.start();

  @Test
  void aLoadBalancerThatAnswers404ToEverythingIsAnOutageAndNoDeletedCrd() {
    upstream.onList(Script.list(1, widget("kept", 1)));
    try (Skim skim = Skim.on(upstream).start()) {
      upstream.onOther(Script.status(404, "NotFound"));
      upstream.emit(Script.drop());

      skim.eventually(() -> assertThat(skim.metric("skim_resource_errors_total")).isGreaterThan(3));

      assertThat(skim.state("widgets")).startsWith("stale");
      assertThat(skim.api().get(PATH).names()).containsExactly("kept");
    }
  }

  @Test
  void aForbiddenWatchIsNotMadeUpForByListing() {
    upstream.onWatch(Script.status(403, "Forbidden"));
    try (Skim skim = Skim.on(upstream).start()) {
      skim.eventually(() -> assertThat(upstream.watches()).hasSizeGreaterThan(2));
      assertThat(upstream.lists()).hasSize(1);
      assertThat(skim.state("widgets")).startsWith("stale").contains("403");

      upstream.onWatch(upstream.live());

      skim.awaitState("widgets", "synced");
      assertThat(upstream.lists()).hasSize(1);
    }
  }

  @Test
  void aHugeIndexedArrayCountsAgainstMaxBytes() {
    Object spec = Map.of("spec", Map.of("ids", IntStream.range(0, 20_000).boxed().toList()));
    upstream.onList(Script.list(1, widget("wide", 1, spec)));
    try (Skim skim =
        Skim.on(upstream)
            .set("skim.resources.widgets.indexes", "spec.ids")
            .set("skim.resources.widgets.max-bytes", "1M")
            .startUnready()) {
      skim.awaitState("widgets", "failed");

      assertThat(skim.api().get(PATH).failure(503)).contains("max-bytes");
    }
  }
}
