package dev.kubeskim.auth;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.StandardHttpHeaders;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReviewSenderTest {
  private final AtomicLong now = new AtomicLong();
  private final List<Long> pauses = new ArrayList<>();
  private final ReviewSender sender =
      new ReviewSender(
          now::get,
          pause -> {
            pauses.add(pause.toMillis());
            now.addAndGet(pause.toNanos());
            return Runnable::run;
          });

  @ParameterizedTest
  @CsvSource({
    "201,,1",
    "400,,1",
    "403,,1",
    "503,,1",
    "401,,2",
    "429,,5",
    "500,,5",
    "504,,5",
    "503,1,5",
    "429,60,1",
    "429,soon,5"
  })
  void whatAnApiserverWouldRetryIsRetried(int code, String retryAfter, int tries) {
    assertThat(sender.send(timeout -> reply(code, retryAfter)).join().code()).isEqualTo(code);

    assertThat(pauses).hasSize(tries - 1);
  }

  @Test
  void thePausesGrowByHalfUntilATrySucceeds() {
    assertThat(sender.send(timeout -> reply(pauses.size() < 3 ? 429 : 201, null)).join().code())
        .isEqualTo(201);

    assertThat(pauses).hasSize(3);
    assertThat(pauses.get(0)).isBetween(500L, 600L);
    assertThat(pauses.get(1)).isBetween(750L, 900L);
    assertThat(pauses.get(2)).isBetween(1125L, 1350L);
  }

  @Test
  void retryAfterIsWaitedOutWhileTheDeadlineAllows() {
    sender.send(timeout -> reply(429, "3")).join();

    assertThat(pauses).hasSize(2).allMatch(millis -> millis >= 3000);
  }

  @Test
  void slowTriesEndByTheDeadline() {
    sender
        .send(
            timeout -> {
              now.addAndGet(timeout.toNanos());
              return reply(504, null);
            })
        .join();

    assertThat(Duration.ofNanos(now.get())).isEqualTo(ReviewSender.DEADLINE);
  }

  @Test
  void onlyALostConnectionIsTriedAgain() {
    for (Exception down : List.of(new ConnectException("refused"), new TimeoutException())) {
      assertThat(sender.send(timeout -> CompletableFuture.failedFuture(down)))
          .isCompletedExceptionally();
    }
    assertThat(pauses).isEmpty();

    sender.send(timeout -> CompletableFuture.failedFuture(new IOException("Connection reset")));

    assertThat(pauses).hasSize(ReviewSender.TRIES - 1);
  }

  private static CompletableFuture<HttpResponse<byte[]>> reply(int code, String retryAfter) {
    class Response extends StandardHttpHeaders implements HttpResponse<byte[]> {
      Response() {
        super(retryAfter == null ? Map.of() : Map.of("retry-after", List.of(retryAfter)));
      }

      @Override
      public int code() {
        return code;
      }

      @Override
      public byte[] body() {
        return new byte[0];
      }

      @Override
      public HttpRequest request() {
        throw new UnsupportedOperationException();
      }

      @Override
      public Optional<HttpResponse<?>> previousResponse() {
        return Optional.empty();
      }
    }
    return CompletableFuture.completedFuture(new Response());
  }
}
