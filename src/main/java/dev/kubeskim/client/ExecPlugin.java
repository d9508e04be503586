package dev.kubeskim.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.ExecConfig;
import dev.kubeskim.kubeconfig.Pem;
import dev.kubeskim.kubeconfig.YamlDocument;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Runs a credential plugin by client-go's protocol. Its standard output is secret. Its standard
 * error is for the user, who may be asked there to log in, and so it goes straight to ours.
 */
record ExecPlugin(ExecConfig config, Duration timeout) {
  /** Time for a login in a browser, and less than a reflector may be idle and count as alive. */
  static final Duration TIMEOUT = Duration.ofMinutes(3);

  private static final String KIND = "ExecCredential";
  private static final int MAX_OUTPUT_BYTES = 1 << 20;

  /** Blocks until the plugin has exited. The authority is the cluster's, already read. */
  Credential run(Cluster cluster, @Nullable Pem authority) throws InterruptedException {
    Process process = start(execInfo(cluster, authority));
    try {
      return decode(output(process));
    } finally {
      if (process.isAlive()) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
      }
    }
  }

  private String execInfo(Cluster cluster, @Nullable Pem authority) {
    Map<String, Object> info =
        Json.object(
            "server", cluster.server().toString(),
            "tls-server-name", cluster.tlsServerName(),
            "insecure-skip-tls-verify", cluster.insecureSkipTlsVerify(),
            "certificate-authority-data", authority == null ? "" : base64(authority.data()),
            "proxy-url", cluster.proxyUrl(),
            "disable-compression", cluster.disableCompression(),
            "config", cluster.execExtension());
    info.values().removeAll(List.of("", false));
    Object spec =
        Json.object("cluster", config.provideClusterInfo() ? info : null, "interactive", false);
    Object request = Json.object("kind", KIND, "apiVersion", config.apiVersion(), "spec", spec);
    return new String(Json.encode(request), UTF_8);
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }

  private Process start(String execInfo) {
    ProcessBuilder builder = new ProcessBuilder(config.command());
    builder.command().addAll(config.args());
    try {
      builder.environment().putAll(config.env());
      builder.environment().put("KUBERNETES_EXEC_INFO", execInfo);
      Process process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
      process.getOutputStream().close();
      return process;
    } catch (IllegalArgumentException e) {
      throw failure("its env has a name or a value that no variable can have");
    } catch (IOException e) {
      String hint = config.installHint().isBlank() ? "" : "; " + config.installHint().strip();
      throw failure("it is not installed, or cannot be run" + hint.replaceAll("\\s+", " "));
    }
  }

  private byte[] output(Process process) throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    // A read from a pipe can have no time limit, and cannot be interrupted.
    var reading = new FutureTask<>(() -> process.getInputStream().readNBytes(MAX_OUTPUT_BYTES));
    Thread reader = new Thread(reading, "exec plugin");
    reader.setDaemon(true);
    reader.start();
    try {
      byte[] output = reading.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
      if (output.length == MAX_OUTPUT_BYTES) {
        throw failure("it printed too much");
      }
      int status =
          process.onExit().get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS).exitValue();
      if (status != 0) {
        throw failure("it exited with status " + status + "; see its message in the log");
      }
      return output;
    } catch (TimeoutException e) {
      throw failure("it did not finish in " + timeout.toSeconds() + " s");
    } catch (ExecutionException e) {
      throw failure("its output cannot be read");
    }
  }

  private Credential decode(byte[] output) {
    JsonValue reply;
    try {
      reply = YamlDocument.parse(new String(output, UTF_8));
    } catch (IllegalArgumentException e) {
      reply = JsonValue.MISSING;
    }
    if (!reply.get("apiVersion").text().equals(config.apiVersion())
        || !List.of("", KIND).contains(reply.get("kind").text())) {
      throw failure("it did not print an " + KIND + " of " + config.apiVersion());
    }
    JsonValue status = reply.get("status");
    String authorization = Credential.bearer(config, status.get("token").text());
    Pem certificate = pem(status, "clientCertificateData");
    Pem key = pem(status, "clientKeyData");
    if ((certificate == null) != (key == null) || (authorization.isEmpty() && key == null)) {
      throw failure("its status must have a token, or a certificate and its key");
    }
    JsonValue timestamp = status.get("expirationTimestamp");
    Instant expiry = timestamp.isNull() ? Instant.MAX : timestamp.time();
    if (expiry == null) {
      throw failure("its expirationTimestamp is not an RFC 3339 time");
    }
    return new Credential(authorization, certificate, key, expiry);
  }

  private @Nullable Pem pem(JsonValue status, String field) {
    String data = status.get(field).text();
    return data.isEmpty() ? null : new Pem(config + ": " + field, null, data);
  }

  private CredentialException failure(String problem) {
    return new CredentialException(config, problem);
  }
}
