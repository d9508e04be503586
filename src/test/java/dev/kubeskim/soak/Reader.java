package dev.kubeskim.soak;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A client of kube-skim. It checks what it can see alone, and leaves the rest to the judge. */
final class Reader {
  enum Style {
    LIST,
    SELECTOR,
    PAGES,
    WATCH,
    LONG_POLL
  }

  private static final Duration HOLD = Duration.ofSeconds(3);
  private static final String RELISTS = "skim_resource_relists_total";

  private final Subject subject;
  private final Crd widgets;
  private final Judge judge;
  private final Random random;

  Reader(Subject subject, Crd widgets, Judge judge, Random random) {
    this.subject = subject;
    this.widgets = widgets;
    this.judge = judge;
    this.random = random;
  }

  /** No fault upstream excuses an error: the last snapshot is always there to be served. */
  void read(Style style) throws InterruptedException {
    Instant asked = Instant.now();
    Skim skim = subject.skim();
    try {
      switch (style) {
        case LIST -> list(skim.api(), style, Question.EVERYTHING);
        case SELECTOR -> list(skim.api(), style, Question.any(random));
        case PAGES -> pages(skim.api(), Question.any(random));
        case WATCH -> watch(skim, Question.any(random));
        case LONG_POLL -> longPoll(skim.api(), Question.oneBusyObject(random));
      }
    } catch (AssertionError | RuntimeException e) {
      if (isRefusal(e) && subject.mayRefuse(asked)) {
        judge.excuse(style);
      } else {
        judge.reject(style, e);
      }
    }
  }

  private static boolean isRefusal(Throwable failure) {
    return failure != null
        && (failure instanceof IOException
            || String.valueOf(failure.getMessage()).contains("\"reason\":\"TooManyRequests\"")
            || isRefusal(failure.getCause()));
  }

  private Reply list(Http skim, Style style, Question question) throws InterruptedException {
    Reply reply = get(skim, question.target(widgets));
    judge.submit(style, question, reply.version(), reply.items());
    return reply;
  }

  private Reply get(Http skim, String target) {
    Instant asked = Instant.now();
    Reply reply = skim.get(target).ok();
    judge.checkFreshness(asked, reply);
    return reply;
  }

  private void pages(Http skim, Question question) throws InterruptedException {
    String target = question.target(widgets) + "&limit=" + random.nextInt(20, 200);
    Reply page = get(skim, target);
    String version = page.version();
    List<JsonNode> items = new ArrayList<>(page.items());
    while (!continueToken(page).isEmpty()) {
      Thread.sleep(50); // Lets writes come between the pages.
      page = skim.get(target, "continue", continueToken(page));
      assertThat(page.version()).isEqualTo(version);
      items.addAll(page.items());
    }
    judge.submit(Style.PAGES, question, version, items);
  }

  /** Lists and then watches, as an informer does. Only a 410 may end the watch early. */
  private void watch(Skim skim, Question question) throws InterruptedException {
    double relists = skim.metric(RELISTS);
    Reply list = get(skim.api(), question.target(widgets));
    String target =
        question.target(widgets) + "&allowWatchBookmarks=true&resourceVersion=" + list.version();
    try (Watch watch = skim.api().watch(target, "timeoutSeconds", "" + random.nextInt(1, 8))) {
      if (watch.awaitEnd() != Watch.End.CLEAN) {
        throw new UncheckedIOException(new IOException("the watch broke off"));
      }
      WatchedObjects objects =
          new WatchedObjects(
              new WatchedObjects.State(list.version(), list.items()),
              skim.metric(RELISTS) > relists);
      for (Watch.Event event : watch.events()) {
        if (event.type().equals("ERROR")) {
          assertThat(event.summary()).isEqualTo("ERROR 410");
          break;
        }
        objects.apply(event);
      }
      judge.submit(Style.WATCH, question, objects.state().version(), objects.state().items());
    }
  }

  private void longPoll(Http skim, Question question) throws InterruptedException {
    Reply first = list(skim, Style.LONG_POLL, question);
    Instant asked = Instant.now();
    Instant expiry = asked.plus(HOLD);
    CompletableFuture<Reply> held =
        skim.withHeader("If-None-Match", first.header("ETag"))
            .getAsync(question.target(widgets), "waitSeconds", "" + HOLD.toSeconds());
    Thread.sleep(HOLD.toMillis() / 2);
    // An object never returns to an earlier state, but "no object" does.
    boolean changedForGood =
        !first.items().isEmpty()
            && !skim.get(question.target(widgets)).items().equals(first.items())
            && Instant.now().isBefore(expiry.minusMillis(500));

    Reply reply = held.orTimeout(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    if (reply.status() == 304) {
      assertThat(changedForGood).as("a change that the held request slept through").isFalse();
    } else {
      assertThat(reply.items()).isNotEqualTo(first.items());
      judge.checkFreshness(asked, reply);
      judge.submit(Style.LONG_POLL, question, reply.version(), reply.items());
    }
  }

  private static String continueToken(Reply page) {
    return page.json().at("/metadata/continue").asText();
  }
}
