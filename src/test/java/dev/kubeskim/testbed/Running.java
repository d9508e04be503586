package dev.kubeskim.testbed;

import static dev.kubeskim.testbed.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** A started {@link Command}. Closing it, or leaving the JVM, kills it and its children. */
public final class Running implements AutoCloseable {
  private static final Set<Running> open = ConcurrentHashMap.newKeySet();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> open.forEach(Running::close)));
  }

  private final List<String> command;
  private final Path stdout;
  private final Path stderr;
  private final Process process;

  Running(ProcessBuilder builder, Path scratch) throws IOException {
    command = List.copyOf(builder.command());
    stdout = scratch.resolve("stdout");
    stderr = scratch.resolve("stderr");
    process = builder.redirectOutput(stdout.toFile()).redirectError(stderr.toFile()).start();
    open.add(this);
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** The standard output so far. */
  public String stdout() {
    return read(stdout);
  }

  /** The standard error so far. */
  public String stderr() {
    return read(stderr);
  }

  /** Waits until either output contains the text. */
  public void awaitOutput(String text) {
    eventually(() -> assertThat(stdout() + stderr()).contains(text));
  }

  /** Sends SIGTERM and returns at once. */
  public void terminate() {
    process.destroy();
  }

  public Command.Result awaitExit() {
    return awaitExit(Eventually.PATIENCE);
  }

  public Command.Result awaitExit(Duration timeout) {
    if (!Unchecked.get(() -> process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS))) {
      throw new AssertionError("still running after " + timeout + ": " + this);
    }
    return new Command.Result(process.exitValue(), stdout(), stderr());
  }

  @Override
  public void close() {
    List<ProcessHandle> children = process.isAlive() ? process.descendants().toList() : List.of();
    process.destroyForcibly();
    children.forEach(ProcessHandle::destroyForcibly);
    open.remove(this);
    Unchecked.run(process::waitFor);
  }

  @Override
  public String toString() {
    return String.join(" ", command) + "\n" + stdout() + stderr();
  }

  private static String read(Path file) {
    // Not readString, which fails on a character that is half written.
    return new String(Unchecked.get(() -> Files.readAllBytes(file)), UTF_8);
  }
}
