package dev.kubeskim.soak;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Watch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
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

  private final Http skim;
  private final Crd widgets;
  private final Judge judge;
  private final Random random;

  Reader(Http skim, Crd widgets, Judge judge, Random random) {
    this.skim = skim;
    this.widgets = widgets;
    this.judge = judge;
    this.random = random;
  }

  /** No fault upstream excuses an error: the last snapshot is always there to be served. */
  void read(Style style) throws InterruptedException {
    Instant asked = Instant.now();
    try {
      switch (style) {
        case LIST -> list(style, Question.EVERYTHING);
        case SELECTOR -> list(style, Question.any(random));
        case PAGES -> pages(Question.any(random));
        case WATCH -> watch(Question.any(random));
        case LONG_POLL -> longPoll(Question.oneBusyObject(random));
      }
    } catch (AssertionError | RuntimeException e) {
      if (isRefusal(e)) {
        judge.refuse(style, asked, e);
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

  private Reply list(Style style, Question question) throws InterruptedException {
    Instant asked = Instant.now();
    Reply reply = skim.get(question.target(widgets)).ok();
    judge.checkStaleness(asked, reply);
    judge.submit(style, question, reply.version(), reply.items());
    return reply;
  }

  private void pages(Question question) throws InterruptedException {
    String target = question.target(widgets) + "&limit=" + random.nextInt(20, 200);
    Reply page = skim.get(target);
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
  private void watch(Question question) throws InterruptedException {
    Reply list = skim.get(question.target(widgets));
    Map<String, JsonNode> objects = new TreeMap<>();
    list.items().forEach(item -> objects.put(Json.key(item), item));
    String version = list.version();
    String target =
        question.target(widgets) + "&allowWatchBookmarks=true&resourceVersion=" + version;
    try (Watch watch = skim.watch(target, "timeoutSeconds", "" + random.nextInt(1, 8))) {
      if (watch.awaitEnd() != Watch.End.CLEAN) {
        throw new UncheckedIOException(new IOException("the watch broke off"));
      }
      for (Watch.Event event : watch.events()) {
        if (event.type().equals("ERROR")) {
          assertThat(event.summary()).isEqualTo("ERROR 410");
          break;
        }
        assertThat(Long.parseLong(event.version())).isGreaterThanOrEqualTo(Long.parseLong(version));
        version = event.version();
        apply(event, objects);
      }
    }
    judge.submit(Style.WATCH, question, version, List.copyOf(objects.values()));
  }

  private static void apply(Watch.Event event, Map<String, JsonNode> objects) {
    switch (event.type()) {
      case "ADDED" -> assertThat(objects.put(event.key(), event.object())).isNull();
      case "DELETED" -> assertThat(objects.remove(event.key())).isNotNull();
      // Every write changes the spec, so a missed or repeated event shows in the generation.
      case "MODIFIED" ->
          assertThat(generation(objects.put(event.key(), event.object())))
              .isEqualTo(generation(event.object()) - 1);
      default -> assertThat(event.type()).isEqualTo("BOOKMARK");
    }
  }

  private void longPoll(Question question) throws InterruptedException {
    Reply first = list(Style.LONG_POLL, question);
    Instant expiry = Instant.now().plus(HOLD);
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
      judge.submit(Style.LONG_POLL, question, reply.version(), reply.items());
    }
  }

  private static String continueToken(Reply page) {
    return page.json().at("/metadata/continue").asText();
  }

  private static long generation(JsonNode object) {
    return object.requiredAt("/metadata/generation").asLong();
  }
}
