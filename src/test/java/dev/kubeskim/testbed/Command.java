package dev.kubeskim.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** A program to run. */
public final class Command {
  /** What a finished program left. */
  public record Result(int status, String stdout, String stderr) {
    /** The standard output of a program that must have succeeded. */
    public String ok() {
      assertThat(status).as("exit status of %s", this).isZero();
      return stdout;
    }
  }

  private static String python;

  private final ProcessBuilder builder;
  private final Path scratch;
  private String stdin = "";

  private Command(String program) {
    builder = new ProcessBuilder(program);
    scratch = Scratch.folder(Path.of(program).getFileName().toString());
  }

  /** Runs in the repository with this JVM's environment, unless told otherwise. */
  public static Command of(Object program, String... arguments) {
    return new Command(program.toString()).args(arguments);
  }

  /** An isolated Python that can import the official Kubernetes client. */
  public static Command python(String... arguments) {
    return of(pythonProgram(), arguments)
        .isolated()
        .env("PYTHONUNBUFFERED", "1")
        .env("PYTHONUTF8", "1")
        .env("PYTHONUSERBASE", System.getProperty("user.home") + "/.local");
  }

  private static synchronized String pythonProgram() {
    if (python == null) {
      python =
          of(Scratch.ROOT.resolve("hack/python-client"), "-c", "import sys; print(sys.executable)")
              .run(ControlPlane.INSTALL_TIME)
              .ok()
              .strip();
    }
    return python;
  }

  /** An isolated kubectl, with a discovery cache of its own. */
  public static Command kubectl(Path kubeconfig, String... arguments) {
    return of(ControlPlane.program("kubectl"), arguments).isolated().env("KUBECONFIG", kubeconfig);
  }

  public Command args(String... arguments) {
    builder.command().addAll(List.of(arguments));
    return this;
  }

  /** Leaves only PATH and an empty HOME, so that no real cluster or proxy can be picked up. */
  public Command isolated() {
    builder.environment().keySet().retainAll(Set.of("PATH"));
    return env("HOME", scratch).env("KUBECONFIG", scratch.resolve("no-kubeconfig"));
  }

  /** Sets a variable, or with null removes it. */
  public Command env(String name, Object value) {
    if (value == null) {
      builder.environment().remove(name);
    } else {
      builder.environment().put(name, value.toString());
    }
    return this;
  }

  public Command in(Path folder) {
    builder.directory(folder.toFile());
    return this;
  }

  public Command stdin(String text) {
    stdin = text;
    return this;
  }

  /** Starts it in the background. */
  public Running start() {
    return Unchecked.get(
        () ->
            new Running(
                builder.redirectInput(Files.writeString(scratch.resolve("stdin"), stdin).toFile()),
                scratch));
  }

  /** Runs it to its exit. */
  public Result run() {
    return run(Eventually.PATIENCE);
  }

  public Result run(Duration timeout) {
    try (Running running = start()) {
      return running.awaitExit(timeout);
    }
  }

  /** Runs it, and returns a standard output that is too long to leave among the logs. */
  public String takeOutput() {
    String output = run().ok();
    Unchecked.run(() -> Files.delete(scratch.resolve("stdout")));
    return output;
  }

  /** The folder that holds its output, and is its HOME when isolated. */
  Path scratch() {
    return scratch;
  }
}
