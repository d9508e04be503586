package dev.kubeskim.soak;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What a soak found. */
final class Report {
  private static final int WRONG_ANSWERS_SHOWN = 10;

  private final Map<Reader.Style, Integer> right = new TreeMap<>();
  private final List<String> wrong = new ArrayList<>();
  private final Map<String, List<Duration>> recoveries = new TreeMap<>();
  private final List<Double> heapMib = new ArrayList<>();
  private final Map<Reader.Style, Integer> refused = new TreeMap<>();
  private double heapMibInACrowd;

  synchronized void refused(Reader.Style style) {
    refused.merge(style, 1, Integer::sum);
  }

  synchronized void heapInACrowd(long liveBytes) {
    heapMibInACrowd = Math.max(heapMibInACrowd, liveBytes / (double) (1 << 20));
  }

  synchronized void right(Reader.Style style) {
    right.merge(style, 1, Integer::sum);
  }

  synchronized void wrong(Reader.Style style, String reason) {
    wrong.add(Instant.now() + " " + style + ": " + reason);
  }

  synchronized void recovered(String fault, Duration time) {
    recoveries.computeIfAbsent(fault, unused -> new ArrayList<>()).add(time);
  }

  synchronized void heap(long liveBytes) {
    heapMib.add(liveBytes / (double) (1 << 20));
  }

  synchronized int wrongAnswers() {
    return wrong.size();
  }

  @Override
  public synchronized String toString() {
    List<String> lines = new ArrayList<>();
    lines.add("Right answers: " + right);
    lines.add("Refused or cut off during a crowd or a restart: " + refused);
    lines.add("Wrong answers: " + wrong.size());
    wrong.stream().limit(WRONG_ANSWERS_SHOWN).forEach(reason -> lines.add("  " + reason));
    lines.add("From the end of a fault until reads are current and carry no warning:");
    recoveries.forEach((fault, times) -> lines.add(recoveryLine(fault, times)));
    if (!heapMib.isEmpty()) {
      lines.add(heapLine());
      lines.add("Heap after GC during a crowd: %.1f MiB at most".formatted(heapMibInACrowd));
    }
    return String.join("\n", lines) + "\n";
  }

  private static String recoveryLine(String fault, List<Duration> times) {
    List<Double> seconds = times.stream().sorted().map(time -> time.toMillis() / 1000.0).toList();
    return "  %-30s %3d times, median %5.1f s, worst %5.1f s"
        .formatted(
            fault, seconds.size(), seconds.get(seconds.size() / 2), Collections.max(seconds));
  }

  /** The first half includes warming up, so a leak shows in the second. */
  private String heapLine() {
    double first = heapMib.get(0);
    double middle = heapMib.get(heapMib.size() / 2);
    double last = heapMib.get(heapMib.size() - 1);
    return ("Heap after GC: %.1f MiB at first, %.1f at most, %.1f at last;"
            + " growth %+.1f in the first half, %+.1f in the second")
        .formatted(first, Collections.max(heapMib), last, middle - first, last - middle);
  }
}
