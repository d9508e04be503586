package dev.kubeskim.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** Headless Chromium, from {@code $CHROMIUM} or the PATH. */
public final class Browser {
  private static final String ADVICE =
      "No Chromium to test the status page with. Install one (on Debian: apt-get install chromium),"
          + " or set CHROMIUM to the path of a Chromium or Chrome.";

  private final String program;

  private Browser(String program) {
    this.program = program;
  }

  /** Without one the test fails if {@code CI=true}, and is otherwise aborted. */
  public static Browser find() {
    Optional<String> program =
        Optional.ofNullable(System.getenv("CHROMIUM"))
            .filter(path -> !path.isEmpty())
            .or(Browser::onPath);
    if (program.isPresent()) {
      return new Browser(program.get());
    }
    if ("true".equals(System.getenv("CI"))) {
      throw new AssertionError(ADVICE);
    }
    System.err.println(ADVICE);
    return Assumptions.abort(ADVICE);
  }

  /** Loads a page, lets its scripts run, and returns the DOM as HTML. */
  public String render(URI page) {
    return run("--virtual-time-budget=1000", "--dump-dom", page.toString());
  }

  /** Draws what {@link #render} gave. A screenshot taken in virtual time can wait for ever. */
  public void screenshot(String dom, Path image) {
    Path still = Scratch.file("page.html", dom.replaceAll("(?s)<script>.*?</script>", ""));
    Unchecked.run(() -> Files.deleteIfExists(image));
    run("--window-size=1040,1040", "--screenshot=" + image, still.toUri().toString());
    assertThat(image).isNotEmptyFile();
  }

  private String run(String... arguments) {
    Command command =
        Command.of(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run")
            .args("--disable-background-networking", "--disable-component-update", "--disable-sync")
            .args("--hide-scrollbars", "--user-data-dir=" + Scratch.folder("profile"));
    if (Command.of("id", "-u").run().ok().strip().equals("0")) {
      command.args("--no-sandbox"); // Chromium does not start as root otherwise.
    }
    return command.args(arguments).isolated().run().ok();
  }

  private static Optional<String> onPath() {
    return Stream.of("chromium", "chromium-browser", "google-chrome")
        .flatMap(
            name ->
                Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                    .map(folder -> Path.of(folder, name)))
        .filter(Files::isExecutable)
        .map(Path::toString)
        .findFirst();
  }
}
