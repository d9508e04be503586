package dev.kubeskim.testbed;

import java.nio.file.Path;

/**
 * The package as the image has it: after {@code warm-up}, which halves the cost of each start. It
 * is a copy, so that no start-up cache gets into a later archive.
 */
final class Installation {
  /** A short run does best on the first compiler alone, with the limits that Java gives it. */
  private static final String QUICK_COMPILER =
      "-XX:TieredStopAtLevel=1 -XX:C1MaxInlineSize=35 -XX:C1MaxInlineLevel=9"
          + " -XX:Tier3InvocationThreshold=200 -XX:Tier3MinInvocationThreshold=100"
          + " -XX:Tier3CompileThreshold=2000 ";

  private static Path launcher;

  private Installation() {}

  /** The launcher, isolated, in its scratch folder, and on the Java that runs the tests. */
  static Command command(String javaOptions) {
    return command(launcher(), javaOptions);
  }

  /** A shell, with the launcher's folder and one more on its PATH. */
  static Command shell(String script, Path tools) {
    return command(Path.of("sh"), "")
        .args("-eu", "-c", script)
        .env("PATH", launcher().getParent() + ":" + tools + ":" + System.getenv("PATH"));
  }

  private static Command command(Path program, String javaOptions) {
    Command command = Command.of(program).isolated();
    // Java takes user.home from the password database, not from HOME.
    return command
        .in(command.scratch())
        .env("JAVA_HOME", System.getProperty("java.home"))
        .env("JAVA_OPTS", "-Duser.home=. " + QUICK_COMPILER + javaOptions);
  }

  private static synchronized Path launcher() {
    if (launcher == null) {
      Path folder = Scratch.folder("installation");
      Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(folder)));
      Command.of("cp", "-Rp", "target/kube-skim/.", folder.toString()).run().ok();
      Path copy = folder.resolve("bin/kube-skim");
      command(copy, "").args("warm-up").run(ControlPlane.INSTALL_TIME).ok();
      launcher = copy;
    }
    return launcher;
  }

  /** Unlike the logs beside it, the copy is large and tells nothing about a run. */
  private static void remove(Path folder) {
    Unchecked.run(() -> new ProcessBuilder("rm", "-rf", folder.toString()).start().waitFor());
  }
}
