package dev.kubeskim.config;

import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.ObjIntConsumer;
import java.util.regex.Pattern;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Notices that the settings files have changed, and judges the new ones. It compares their content,
 * so it does not matter whether a file was written in place, renamed, or reached by a new link.
 */
@Singleton
public final class Reloader {
  private static final Logger LOG = Logger.getLogger(Reloader.class);

  private static final Duration PAUSE = Duration.ofMillis(500);

  /** While one of these waits for a restart, a new resource could be open to the wrong callers. */
  private static final Pattern GUARDS =
      Pattern.compile("skim\\.auth\\.(mode|audiences)|quarkus\\.http\\.(host|insecure-requests)");

  /**
   * How the files stand to the running process.
   *
   * @param applied how many changes have been taken up
   * @param refusal why the present files are not in force; empty if they are
   * @param restartKeys the keys that differ from the start's, and are read only at a start
   */
  public record Status(long applied, String refusal, List<String> restartKeys) {}

  /** What the files hold, or else why they cannot be read. */
  private record Reading(List<SettingsFile> files, String problem) {}

  private final SettingsSource atStart;
  private final SkimConfig running;

  private volatile Status status = new Status(0, "", List.of());
  private SettingsSource latest;
  private Reading judged;
  private @Nullable Reading unconfirmed;

  public Reloader(SettingsSource source, Settings settings) {
    this.atStart = source;
    this.running = settings.skim();
    this.latest = source;
    this.judged = new Reading(source.files(), "");
  }

  public Status status() {
    return status;
  }

  /**
   * Looks at the files once, and gives the pause before the next look. It is for one thread. A
   * change counts once two looks agree, since one may fall between the swaps of two files.
   *
   * @param apply takes the new entries and {@code skim.limits.resources}
   */
  public Duration step(ObjIntConsumer<List<ResourceEntry>> apply) {
    Reading now = look();
    if (!now.equals(judged) && Objects.equals(now, unconfirmed)) {
      try {
        judge(now, apply);
      } catch (RuntimeException bug) {
        refuse("internal error: " + bug.getClass().getName(), List.of());
        throw bug;
      }
      judged = now;
    }
    unconfirmed = now;
    return PAUSE;
  }

  private Reading look() {
    try {
      if (!latest.isCurrent()) {
        latest = latest.readAgain();
      }
      return new Reading(latest.files(), "");
    } catch (SettingsException unreadable) {
      return new Reading(List.of(), Objects.toString(unreadable.getMessage()));
    }
  }

  private void judge(Reading reading, ObjIntConsumer<List<ResourceEntry>> apply) {
    if (!reading.problem.isEmpty()) {
      refuse(reading.problem, List.of());
      return;
    }
    Settings settings;
    List<String> restartKeys;
    try {
      settings = SettingsReader.read(latest);
      restartKeys = RestartKeys.between(atStart, latest);
    } catch (SettingsException wrong) {
      refuse(Objects.toString(wrong.getMessage()), List.of());
      return;
    }
    List<String> guards = restartKeys.stream().filter(GUARDS.asMatchPredicate()).toList();
    if (!guards.isEmpty()) {
      refuse(guards.get(0) + ": it decides who may read, and needs a restart", restartKeys);
      return;
    }
    SkimConfig skim = settings.skim();
    apply.accept(ResourceEntries.read(skim, running), skim.limits().resources());
    status = new Status(status.applied + 1, "", restartKeys);
    LOG.info("skim.reload: the settings have been read again");
    latest.warnings().forEach(LOG::warn);
    SettingsWarnings.ofHeap(settings).ifPresent(LOG::warn);
    if (!restartKeys.isEmpty()) {
      LOG.warnf("skim.reload: a restart is needed for %s", String.join(", ", restartKeys));
    }
  }

  private void refuse(String problem, List<String> restartKeys) {
    LOG.warnf("skim.reload: the old settings stay in force: %s", problem);
    status = new Status(status.applied, problem, restartKeys);
  }
}
