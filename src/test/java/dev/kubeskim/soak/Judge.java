package dev.kubeskim.soak;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Freshness;
import dev.kubeskim.testbed.Reply;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Holds each answer to what the apiserver had at exactly the answer's version, which etcd remembers
 * for five minutes. Answers given during an outage wait here until it is over.
 */
final class Judge {
  /** A heartbeat and 5 s. */
  private static final Duration FRESH_FOR = Duration.ofSeconds(10);

  /** Enough for an outage. Beyond it readers wait, or a slow apiserver would never catch up. */
  private static final int MAX_PENDING = 100;

  private record Answer(
      Reader.Style style, Question question, String version, List<JsonNode> items) {}

  private final Crd widgets;
  private final Writer writer;
  private final Report report;
  private final BlockingQueue<Answer> pending = new LinkedBlockingQueue<>(MAX_PENDING);

  Judge(Crd widgets, Writer writer, Report report) {
    this.widgets = widgets;
    this.writer = writer;
    this.report = report;
  }

  void submit(Reader.Style style, Question question, String version, List<JsonNode> items)
      throws InterruptedException {
    pending.put(new Answer(style, question, version, items));
  }

  void excuse(Reader.Style style) {
    report.refused(style);
  }

  void reject(Reader.Style style, Throwable reason) {
    report.wrong(style, reason.toString());
  }

  /** Asserts that a list is no older than it says, and that it warns if that is old. */
  void checkFreshness(Instant asked, Reply list) {
    Freshness claim = Freshness.of(asked, list);
    assertThat(Long.parseLong(list.version()))
        .as("overstated freshness: the version of a list with %s", claim)
        .isGreaterThanOrEqualTo(writer.versionAt(claim.completeUntil()));
    if (claim.staleness().compareTo(FRESH_FOR) > 0) {
      assertThat(claim.warned()).as("the warning with %s", claim).isTrue();
    }
  }

  void checkPending() {
    for (Answer answer = pending.poll(); answer != null; answer = pending.poll()) {
      List<JsonNode> expected = truth(answer);
      if (answer.items().equals(expected)) {
        report.right(answer.style());
      } else {
        report.wrong(
            answer.style(),
            "%s at version %s lacks %s and has %s"
                .formatted(
                    answer.question(),
                    answer.version(),
                    difference(expected, answer.items()),
                    difference(answer.items(), expected)));
      }
    }
  }

  private List<JsonNode> truth(Answer answer) {
    String target = answer.question().upstreamTarget(widgets) + "&resourceVersionMatch=Exact";
    Reply reply =
        Eventually.await()
            .ignoreExceptionsInstanceOf(UncheckedIOException.class)
            .until(
                () -> widgets.apiserver().get(target, "resourceVersion", answer.version()),
                upstream -> upstream.status() == 200);
    return reply.items().stream().filter(answer.question()::admits).map(Judge::trimmed).toList();
  }

  private static JsonNode trimmed(JsonNode item) {
    ObjectNode object = (ObjectNode) item;
    object.remove("status");
    object.withObjectProperty("metadata").remove("managedFields");
    return object;
  }

  private static List<JsonNode> difference(List<JsonNode> these, List<JsonNode> those) {
    return these.stream().filter(item -> !those.contains(item)).limit(3).toList();
  }
}
