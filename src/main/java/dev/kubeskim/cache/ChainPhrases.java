package dev.kubeskim.cache;

/**
 * Parts of messages by which a chained kube-skim tells its upstream's answers apart. The two may be
 * of different releases, so these must never change.
 */
public final class ChainPhrases {
  public static final String NOT_REACHED = "has not reached";
  public static final String WENT_BACK = "etcd went back";
  public static final String OTHER_SETTINGS = "a replica with other settings";
  public static final String STALE = "may be stale: ";
  public static final String LEFT_OUT = " left out: ";

  private ChainPhrases() {}
}
