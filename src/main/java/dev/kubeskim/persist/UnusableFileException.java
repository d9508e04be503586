package dev.kubeskim.persist;

import java.io.IOException;

/** A file must not be served. The message says why in one line, and quotes no object. */
final class UnusableFileException extends IOException {
  UnusableFileException(String reason) {
    super(reason);
  }

  static UnusableFileException damaged() {
    return new UnusableFileException("it is torn or damaged");
  }
}
