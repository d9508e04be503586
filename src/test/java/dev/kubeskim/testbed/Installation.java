package dev.kubeskim.testbed;

import java.nio.file.Path;

/**
 * The package as the image has it: after {@code warm-up}, which halves the cost of each start. It
 * is a copy, so that no start-up cache gets into a later archive.
 */
final class Installation {
  private static Path launcher;

  private Installation() {}

  static synchronized Path launcher() {
    if (launcher == null) {
      Path folder = Scratch.folder("installation");
      Command.of("cp", "-Rp", "target/kube-skim/.", folder.toString()).run().ok();
      Path copy = folder.resolve("bin/kube-skim");
      Command.of(copy, "warm-up")
          .isolated()
          .in(folder)
          .env("JAVA_HOME", System.getProperty("java.home"))
          .env("JAVA_OPTS", "-Duser.home=. -XX:TieredStopAtLevel=1")
          .run(ControlPlane.INSTALL_TIME)
          .ok();
      launcher = copy;
    }
    return launcher;
  }
}
