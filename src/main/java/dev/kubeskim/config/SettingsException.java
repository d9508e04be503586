package dev.kubeskim.config;

import io.quarkus.runtime.PreventFurtherStepsException;
import org.jspecify.annotations.Nullable;

/** A wrong setting or command. The message is one line that names the key and the mend. */
public final class SettingsException extends RuntimeException {
  public static final int EXIT_STATUS = 2;

  public SettingsException(String key, @Nullable String problem) {
    super((key + ": " + problem).replaceAll("\\p{Cntrl}", " "));
    // If this fails Quarkus's start, the cause has Quarkus print its one line and exit.
    initCause(new PreventFurtherStepsException("kube-skim: " + getMessage(), EXIT_STATUS));
  }
}
