package dev.kubeskim.cli;

import dev.kubeskim.config.SettingsException;
import dev.kubeskim.meta.Phrases;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** What a check has found. Each line is said at once, since a large cluster takes a while. */
final class Findings {
  private static final int MOST_NAMES = 8;

  private final Consumer<String> out;
  private final Set<String> errors = new LinkedHashSet<>();
  private final Set<String> warnings = new LinkedHashSet<>();
  private int exitStatus;

  Findings(Consumer<String> out) {
    this.out = out;
  }

  /** The settings or the rights are wrong. */
  void mistake(String line) {
    error(SettingsException.EXIT_STATUS, line);
  }

  /** The cluster did not answer, so the settings may be right or wrong. */
  void failure(String line) {
    error(1, line);
  }

  private void error(int status, String text) {
    exitStatus = Math.max(exitStatus, status);
    String line = printable(text);
    if (errors.add(line)) {
      out.accept(line);
    }
  }

  /** The service would start and turn ready all the same. */
  void warning(String text) {
    String line = printable(text);
    if (warnings.add(line)) {
      out.accept("warning: " + line);
    }
  }

  List<String> errors() {
    return List.copyOf(errors);
  }

  List<String> warnings() {
    return List.copyOf(warnings);
  }

  int exitStatus() {
    return exitStatus;
  }

  /** Keeps somebody else's text from ending a line, or from steering a terminal. */
  static String printable(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", " ");
  }

  /** The first few names, and a count of the rest. */
  static String some(List<String> names) {
    return Phrases.some(names, MOST_NAMES);
  }
}
