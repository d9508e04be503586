package dev.kubeskim.meta;

/**
 * A resource version with a leading zero, such as {@code 01234}. A client takes its resume point
 * from the object of each event. This form gives it the object's number, and tells every replica
 * that the client's state is not that of the version, so that a watch must not resume from it.
 */
public final class InterimVersion {
  private InterimVersion() {}

  public static String of(long version) {
    return "0" + version;
  }

  public static boolean is(String version) {
    return version.length() > 1 && version.charAt(0) == '0';
  }
}
