package dev.kubeskim.server;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DrainTest {
  private static final Duration TIME = Duration.ofSeconds(20);

  private final List<Duration> ends = new ArrayList<>();
  private Duration now = Duration.ZERO;
  private int open;

  @ParameterizedTest
  @ValueSource(ints = {10, 19, 21, 106, 10_000})
  void noSecondTakesMoreThanATenth(int streams) {
    drain(streams, TIME, this::pass);

    assertThat(ends).hasSize(streams);
    assertThat(endsInEachSecond()).allMatch(count -> count <= streams / 10);
    assertThat(now).isLessThanOrEqualTo(TIME);
  }

  @ParameterizedTest
  @CsvSource({"0, 0", "1, 1", "4, 4", "2000, 20"})
  void fewStreamsDoNotTakeTheWholeTime(int streams, int seconds) {
    drain(streams, TIME, this::pass);

    assertThat(now).isEqualTo(Duration.ofSeconds(seconds));
  }

  @Test
  void withNoTimeAllEndAtOnce() {
    drain(500, Duration.ZERO, this::pass);

    assertThat(ends).hasSize(500).containsOnly(Duration.ZERO);
  }

  @Test
  void itIsOverWhenTheClientsHaveLeftByThemselves() {
    drain(
        2000,
        TIME,
        nanos -> {
          pass(nanos);
          open = now.toSeconds() >= 5 ? 0 : open;
        });

    assertThat(now.toSeconds()).isEqualTo(5);
  }

  @Test
  void neitherAStallNorPausesThatRunOverCauseABurst() {
    long stall = Duration.ofSeconds(4).toNanos();
    drain(2000, TIME, nanos -> pass(nanos + (ends.size() == 500 ? stall : 1_000_000)));

    assertThat(ends).hasSize(2000);
    assertThat(endsInEachSecond()).allMatch(count -> count <= 200);
    assertThat(now.toSeconds()).isEqualTo(TIME.toSeconds());
  }

  private void drain(int streams, Duration time, LongConsumer pause) {
    open = streams;
    new Drain(() -> now.toNanos(), pause).spread(time, streams, this::endOne);
  }

  private int endOne() {
    if (open > 0) {
      open--;
      ends.add(now);
    }
    return open;
  }

  private void pass(long nanos) {
    now = now.plusNanos(nanos);
  }

  private Collection<Long> endsInEachSecond() {
    return ends.stream().collect(groupingBy(Duration::toSeconds, counting())).values();
  }
}
