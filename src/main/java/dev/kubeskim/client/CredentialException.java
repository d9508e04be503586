package dev.kubeskim.client;

/** Our credentials cannot be had or used. The message names the source, and quotes none of it. */
final class CredentialException extends RuntimeException {
  CredentialException(Object source, String problem) {
    super(source + ": " + problem, null, false, false);
  }
}
