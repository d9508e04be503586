package dev.kubeskim;

import org.jspecify.annotations.Nullable;

/** A wrong setting. The message is one line that names the key and the mend. */
final class SettingsException extends RuntimeException {
  SettingsException(String key, @Nullable String problem) {
    super((key + ": " + problem).replaceAll("\\p{Cntrl}", " "), null, false, false);
  }
}
