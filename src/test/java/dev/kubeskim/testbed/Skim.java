package dev.kubeskim.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.awaitility.core.ConditionTimeoutException;
import org.awaitility.core.TerminalFailureException;
import org.awaitility.core.ThrowingRunnable;

/** The packaged kube-skim, as a process on free loopback ports. */
public final class Skim implements AutoCloseable {
  private final Running process;
  private final Path folder;
  private final Http management;
  private volatile Http api;

  private Skim(Running process, Path folder, Http api, Http management) {
    this.process = process;
    this.folder = folder;
    this.api = api;
    this.management = management;
  }

  /** With the administrator's credentials. */
  public static Builder on(ControlPlane cluster) {
    return on(cluster.kubeconfig());
  }

  public static Builder on(Path kubeconfig) {
    return offline().env("KUBECONFIG", kubeconfig);
  }

  /** Caching the upstream's one resource under the name {@code widgets}. */
  public static Builder on(ScriptedUpstream upstream) {
    return on(upstream.kubeconfig()).resource("widgets", ScriptedUpstream.RESOURCE);
  }

  public static Builder on(ScriptedWidgets widgets) {
    return on(widgets.upstream());
  }

  /** A shell script that stops at the first error, with kube-skim and kubectl on its PATH. */
  public static Command script(ControlPlane cluster, String script) {
    Path kubectl = Path.of(ControlPlane.program("kubectl").toString());
    return Installation.shell(script, kubectl.getParent()).env("KUBECONFIG", cluster.kubeconfig());
  }

  /** With no credentials. */
  public static Builder offline() {
    return new Builder();
  }

  public Http api() {
    return api;
  }

  public Http management() {
    return management;
  }

  public Running process() {
    return process;
  }

  /** The PEM file that it serves, with {@link Builder#tls}. */
  public Path certificate() {
    return folder.resolve("tls.crt");
  }

  /** Replaces the certificate on disk. From now on {@link #api} trusts only the new one. */
  public void rotateCertificate() {
    Tls.issue(folder);
    api = Http.at(api.url(), certificate());
  }

  public Metrics metrics() {
    return new Metrics(management.get("/q/metrics").ok().text());
  }

  /** See {@link Metrics#value}. */
  public double metric(String name, String... labels) {
    return metrics().value(name, labels);
  }

  /** What readiness says of a resource: {@code state} or {@code state: reason}. */
  public String state(String name) {
    return management.get("/q/health/ready").json().findPath("data").path(name).asText();
  }

  /** In bytes. A class histogram begins with a full collection, and ends with its total. */
  public long liveHeap() {
    String histogram = histogram();
    return Long.parseLong(histogram.substring(histogram.lastIndexOf(' ') + 1));
  }

  public long liveInstances(Class<?> type) {
    return histogram()
        .lines()
        .filter(line -> line.endsWith(" " + type.getName()))
        .mapToLong(line -> Long.parseLong(line.strip().split(" +", -1)[1]))
        .sum();
  }

  private String histogram() {
    Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
    return Command.of(jcmd, Long.toString(process.pid()), "GC.class_histogram").run().ok().strip();
  }

  public String log() {
    return process.stdout() + process.stderr();
  }

  public void awaitStarted() {
    eventually(() -> management.get("/q/health/started").ok());
    // The two ports open independently.
    eventually(() -> Unchecked.run(() -> new Socket(Scratch.LOOPBACK, api.port()).close()));
  }

  public void awaitReady() {
    eventually(() -> management.get("/q/health/ready").ok());
  }

  /** Waits for a resource to be in a state, and returns that with its reason. */
  public String awaitState(String name, String state) {
    AtomicReference<String> seen = new AtomicReference<>();
    eventually(
        () -> {
          seen.set(state(name));
          assertThat(seen.get()).startsWith(state);
        });
    return seen.get();
  }

  /** Waits for a quiet resource's next heartbeat, after which its back-off starts afresh. */
  public void awaitHeartbeat(String name) {
    AtomicReference<Double> previous = new AtomicReference<>(0.0);
    eventually(
        () -> {
          double staleness = metric("skim_resource_staleness_seconds", "resource", name);
          assertThat(staleness).isLessThan(previous.getAndSet(staleness));
        });
  }

  /** Waits until the cache has the last write. */
  public void awaitCaughtUp(ScriptedWidgets widgets) {
    api.getCaughtUp(widgets.path("empty"), "resourceVersion", widgets.version()).ok();
  }

  /** Waits until the cluster-wide list equals the apiserver's. */
  public void awaitEqualTo(Resource resource) {
    awaitEqualTo(resource, resource.path());
  }

  /**
   * Waits until a list equals the apiserver's, less any bookkeeping that was stripped. Under {@code
   * keep} or {@code drop} it compares each object's key, uid and version.
   */
  public void awaitEqualTo(Resource resource, String path, String... query) {
    eventually(
        () -> {
          Reply ours = api.get(path, query);
          String trimmed = Objects.toString(ours.header("Skim-Trimmed"), "");
          List<JsonNode> theirs = resource.apiserver().get(path, query).items();
          assertThat(identities(ours.items())).isEqualTo(identities(theirs));
          if (trimmed.isEmpty() || trimmed.equals("bookkeeping")) {
            assertThat(ours.items())
                .isEqualTo(
                    theirs.stream()
                        .map(item -> asServed(resource, item, !trimmed.isEmpty()))
                        .toList());
          }
        });
  }

  /** Retries until the assertions hold. Fails with the log, and at once if the process has died. */
  public void eventually(ThrowingRunnable assertions) {
    try {
      Eventually.await()
          .failFast("kube-skim exited", () -> !process.isAlive())
          .ignoreExceptionsInstanceOf(UncheckedIOException.class)
          .untilAsserted(assertions);
    } catch (ConditionTimeoutException | TerminalFailureException e) {
      throw new AssertionError(e.getMessage() + "\n--- log, in " + folder + " ---\n" + log(), e);
    }
  }

  /** Sends SIGTERM and returns at once; {@code process().awaitExit()} waits. */
  public void terminate() {
    process.terminate();
  }

  @Override
  public void close() {
    process.close();
  }

  private static List<String> identities(List<JsonNode> items) {
    return items.stream()
        .map(
            item ->
                Json.key(item) + " " + item.at("/metadata/uid").asText() + " " + Json.version(item))
        .toList();
  }

  private static JsonNode asServed(Resource resource, JsonNode item, boolean stripped) {
    ObjectNode object =
        ((ObjectNode) item).put("apiVersion", resource.apiVersion()).put("kind", resource.kind());
    if (stripped) {
      ObjectNode metadata = object.withObjectProperty("metadata");
      metadata.remove("managedFields");
      if (metadata.get("annotations") instanceof ObjectNode annotations) {
        annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
      }
    }
    return object;
  }

  /** Settings and environment. One builder can start any number of replicas. */
  public static final class Builder {
    private final Map<String, String> settings = new HashMap<>();
    private final Map<String, Object> environment = new HashMap<>();
    private String javaOptions = "-Xms64m -Xmn16m -Xmx128m";
    private boolean tls;

    private Builder() {}

    /** Caches a resource under a name, with settings such as {@code "keep=spec.size"}. */
    public Builder resource(String name, Resource resource, String... settings) {
      return resource(name, resource.name(), settings);
    }

    public Builder resource(String name, String resource, String... settings) {
      String prefix = "skim.resources." + name + ".";
      for (String setting : settings) {
        int equals = setting.indexOf('=');
        set(prefix + setting.substring(0, equals), setting.substring(equals + 1));
      }
      return set(prefix + "resource", resource);
    }

    /** A line of application.properties. */
    public Builder set(String key, Object value) {
      settings.put(key, value.toString());
      return this;
    }

    /** Sets a variable, or with null removes it. */
    public Builder env(String name, Object value) {
      environment.put(name, value);
      return this;
    }

    /** Replaces the default of a small heap and a quick start. */
    public Builder javaOpts(String options) {
      javaOptions = options;
      return this;
    }

    /** Gives it the heap that the launcher derives from a container's limit, such as 300Mi. */
    public Builder memoryLimit(String limit) {
      long mib = Long.parseLong(limit.replace("Mi", ""));
      return javaOpts("-Xmx" + (mib - 144) * 19 / 20 + "m");
    }

    /** Serves the API over TLS alone, in the TLS configuration named {@code api}. */
    public Builder tls() {
      tls = true;
      return this;
    }

    /** Starts it and waits until it is ready. */
    public Skim start() {
      return launch(
          skim -> {
            skim.awaitStarted();
            skim.awaitReady();
          });
    }

    /** Starts it and waits only until it listens. */
    public Skim startUnready() {
      return launch(Skim::awaitStarted);
    }

    /** Runs the launcher to its exit: a command, or a start that should be refused. */
    public Command.Result run(String... arguments) {
      return command(Scratch.port(), Scratch.port()).args(arguments).run();
    }

    private Skim launch(Consumer<Skim> wait) {
      int apiPort = Scratch.port();
      int managementPort = Scratch.port();
      Command command = command(apiPort, managementPort);
      Path folder = command.scratch();
      Http api =
          tls
              ? Http.at("https://127.0.0.1:" + apiPort, folder.resolve("tls.crt"))
              : Http.at("http://127.0.0.1:" + apiPort);
      Skim skim =
          new Skim(command.start(), folder, api, Http.at("http://127.0.0.1:" + managementPort));
      try {
        wait.accept(skim);
        return skim;
      } catch (RuntimeException | AssertionError e) {
        skim.close();
        throw e;
      }
    }

    private Command command(int apiPort, int managementPort) {
      Command command = Installation.command(javaOptions);
      Path folder = command.scratch();
      Properties file = new Properties();
      file.setProperty(tls ? "quarkus.http.ssl-port" : "quarkus.http.port", "" + apiPort);
      file.setProperty("quarkus.management.port", "" + managementPort);
      if (tls) {
        Tls.issue(folder);
        file.setProperty("quarkus.tls.api.key-store.pem.0.cert", folder + "/tls.crt");
        file.setProperty("quarkus.tls.api.key-store.pem.0.key", folder + "/tls.key");
        file.setProperty("quarkus.http.tls-configuration-name", "api");
        file.setProperty("quarkus.http.insecure-requests", "disabled");
      }
      settings.forEach(file::setProperty);
      Unchecked.run(
          () -> {
            try (var out = Files.newOutputStream(folder.resolve("application.properties"))) {
              file.store(out, null);
            }
          });
      environment.forEach(command::env);
      return command;
    }
  }
}
