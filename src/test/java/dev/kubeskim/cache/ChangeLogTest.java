package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChangeLogTest {
  private static final long START = 10;

  @ParameterizedTest
  @CsvSource({"1, 100000", "8, 100000", "64, 4000", "8, 1500", "8, 0"})
  void holdsTheNewestChangesThatFitAndResumesOnlyWhereNoneIsMissed(int capacity, int maxBytes) {
    Random random = new Random(1);
    ChangeLog log = new ChangeLog(START, 0, capacity, maxBytes, new ChangeLogs(1 << 20));
    List<Change> all = new ArrayList<>();
    long version = START;
    for (int position = 0; position < 100; position++) {
      long before = version;
      boolean relist = random.nextInt(5) == 0;
      version += (relist ? 1 : 0) + random.nextInt(3);
      StoredObject previous = relist ? null : object(random.nextInt(200));
      all.add(new Change(position, before, version, previous, null, false, relist));
      log.append(all.get(position));

      int first = firstThatFits(all, capacity, maxBytes);
      for (int i = 0; i <= position; i++) {
        assertThat(log.get(i)).isEqualTo(i < first ? null : all.get(i));
      }
      for (long from = START - 1; from <= version; from++) {
        assertThat(log.positionAfter(from, all.size())).isEqualTo(resumption(all, first, from));
      }
    }
  }

  @Test
  void aReaderRacingTheWriterGetsTheRightPositionOrNone() {
    ChangeLog log = new ChangeLog(START, 0, 16, Long.MAX_VALUE, new ChangeLogs(1 << 20));
    AtomicLong published = new AtomicLong();
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(
            () -> {
              for (long position = 0; position < 2_000_000; position++) {
                long version = START + position + 1;
                log.append(new Change(position, version - 1, version, null, null, false, false));
                published.set(position + 1);
              }
            },
            task -> new Thread(task).start());

    while (!writer.isDone()) {
      long end = published.get();
      long position = Math.max(0, end - 15);
      assertThat(log.positionAfter(START + position, end)).isIn(position, ChangeLog.GONE);
    }
    writer.join();
  }

  /** The newest change is held whatever its size. */
  private static int firstThatFits(List<Change> all, int capacity, int maxBytes) {
    int first = Math.max(0, all.size() - capacity);
    while (first < all.size() - 1 && bytes(all.subList(first, all.size())) > maxBytes) {
      first++;
    }
    return first;
  }

  private static long resumption(List<Change> all, int first, long version) {
    // Whoever holds a version may lack the changes that came when the store was already at it.
    int next =
        (int) all.stream().filter(it -> it.version() <= version && it.from() < version).count();
    boolean unseen =
        next < all.size() && all.get(next).relisted() && version > all.get(next).from();
    return version < START || next < first || unseen ? ChangeLog.GONE : next;
  }

  private static long bytes(List<Change> changes) {
    return changes.stream().mapToLong(change -> ChangeLog.weight(change.previous(), null)).sum();
  }

  private static StoredObject object(int padding) {
    String json = "{\"metadata\":{\"resourceVersion\":\"%s\"}}".formatted("1".repeat(padding));
    return new StoredObject("", "name", new Term[0], json.getBytes(UTF_8), 0, 0);
  }
}
