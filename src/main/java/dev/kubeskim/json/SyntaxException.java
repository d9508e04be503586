package dev.kubeskim.json;

/** A field path or selector is malformed or past a limit. The message is for whoever wrote it. */
public final class SyntaxException extends IllegalArgumentException {
  public SyntaxException(String message) {
    super(message);
  }
}
