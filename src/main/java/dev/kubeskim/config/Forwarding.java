package dev.kubeskim.config;

/** The values of {@code skim.forward}: what is passed to the apiserver. */
public enum Forwarding {
  NONE,
  /** The reads that no cache can answer, and a caller's reviews of itself. */
  READS,
  /** Writes too. */
  ALL
}
