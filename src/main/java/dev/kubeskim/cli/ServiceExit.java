package dev.kubeskim.cli;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.config.Listener;
import dev.kubeskim.config.SettingsSource;
import io.quarkus.runtime.ApplicationLifecycleManager;
import io.quarkus.runtime.PreventFurtherStepsException;
import io.quarkus.runtime.configuration.ConfigurationException;
import io.smallrye.config.ConfigValidationException;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Ends the service, and says why if it did not start. Only a bug gets a stack trace. */
record ServiceExit(SettingsSource source) implements BiConsumer<Integer, @Nullable Throwable> {
  @Override
  public void accept(Integer status, @Nullable Throwable failure) {
    if (failure != null) {
      report(failure);
    }
    ApplicationLifecycleManager.getDefaultExitCodeHandler().accept(status, failure);
  }

  private void report(Throwable failure) {
    List<Throwable> causes =
        Stream.iterate(failure, Objects::nonNull, Throwable::getCause).toList();
    Throwable root = causes.get(causes.size() - 1);
    String message = message(root);
    // Netty's epoll has no exception of its own for this, and does not name the address.
    if (root instanceof BindException || message.startsWith("bind(..) failed")) {
      Listener listener = failedListener(causes);
      Main.say(
          "%s: cannot listen on %s: %s; free the port, or change this setting or %s"
              .formatted(
                  listener.portKey(),
                  listener.address(source),
                  message.substring(message.lastIndexOf(':') + 1).strip(),
                  listener.hostKey()));
    } else if (root instanceof NoSuchFileException missing) {
      Main.say(missing.getFile() + ": there is no such file; check the setting that names it");
    } else if (root instanceof PreventFurtherStepsException
        || root instanceof ConfigurationException
        || root instanceof ConfigValidationException) {
      System.err.println(message);
    } else {
      failure.printStackTrace();
    }
  }

  private Listener failedListener(List<Throwable> causes) {
    if (causes.stream().anyMatch(cause -> message(cause).contains("management interface"))) {
      return Listener.MANAGEMENT;
    }
    // The API may have two ports, and Quarkus does not say which one failed.
    return isFree(Listener.HTTP) && !isFree(Listener.HTTPS) ? Listener.HTTPS : Listener.api(source);
  }

  private boolean isFree(Listener listener) {
    try (Socket probe = new Socket()) {
      probe.setReuseAddress(true);
      probe.bind(new InetSocketAddress(listener.host(source), listener.port(source)));
      return true;
    } catch (IOException taken) {
      return false;
    }
  }

  private static String message(Throwable failure) {
    return requireNonNullElse(failure.getMessage(), failure.toString());
  }
}
