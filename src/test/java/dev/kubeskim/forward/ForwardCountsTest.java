package dev.kubeskim.forward;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ForwardCountsTest {
  private final ForwardCounts counts = new ForwardCounts();

  @Test
  void aCallerCannotMakeUpANameOrTooMany() {
    answer("GET /api/v1/invented", 404);
    answer("GET /api/v1/%22%3Cb%3E", 200);
    assertThat(byResource()).isEqualTo(Map.of("other", 2L));

    for (int i = 0; i < 300; i++) {
      answer("GET /apis/a.io/v1/things" + i, 200);
    }
    answer("GET /apis/a.io/v1/things0/missing", 404);

    assertThat(byResource())
        .hasSize(257)
        .containsEntry("things0.v1.a.io", 2L)
        .containsEntry("other", 46L);
  }

  private void answer(String request, int status) {
    counts.answered(Caches.request(request, null).target(), Route.Reason.UNCACHED, status);
  }

  private Map<String, Long> byResource() {
    Map<String, Long> sums = new HashMap<>();
    counts.forEach((kind, count) -> sums.merge(kind.resource(), count, Long::sum));
    return sums;
  }
}
