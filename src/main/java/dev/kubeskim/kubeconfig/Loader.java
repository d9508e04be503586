package dev.kubeskim.kubeconfig;

import dev.kubeskim.config.SettingsException;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Looks for a context where kubectl does: in the kubeconfig, and then in the pod. What kubectl
 * would refuse, or we cannot honour, is a {@link SettingsException} that names the field.
 */
public final class Loader {
  static final String KUBECONFIG = "KUBECONFIG";
  private static final String SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount/";

  private final Map<String, String> environment;

  public Loader(Map<String, String> environment) {
    this.environment = Map.copyOf(environment);
  }

  /** The system property {@code kubeconfig} overrides the variable. */
  public static Loader ofProcess() {
    Map<String, String> environment = new HashMap<>(System.getenv());
    environment.compute(KUBECONFIG, (name, value) -> System.getProperty("kubeconfig", value));
    return new Loader(environment);
  }

  public Map<String, String> environment() {
    return environment;
  }

  public Context load() {
    Context found = find();
    if (found == null) {
      String problem = "no kubeconfig with a current context at %s, and no pod credentials; ";
      String mend = "set KUBECONFIG, or run in a pod with its token mounted";
      throw new SettingsException(KUBECONFIG, problem.formatted(files()) + mend);
    }
    return found;
  }

  /** Null if there is neither a current context nor a pod. */
  public @Nullable Context find() {
    Context current = new Kubeconfig(files()).currentContext(environment);
    return current != null ? current : inCluster();
  }

  /**
   * A context as the files have it now, for example after a new login. It stays as it was if they
   * cannot be used, or if the context has come to mean another server.
   */
  public Context reload(Context old) {
    if (old.name().isEmpty()) {
      return old;
    }
    String problem = "the context " + old.name() + " is gone, or has another server";
    try {
      Context now = new Kubeconfig(files()).context(old.name(), environment);
      if (now != null && now.cluster().server().equals(old.cluster().server())) {
        return now;
      }
    } catch (SettingsException e) {
      problem = String.valueOf(e.getMessage());
    }
    Logger.getLogger(Loader.class).warnf("%s; the kubeconfig stays as it was read before", problem);
    return old;
  }

  private List<Path> files() {
    String home = variable("HOME", System.getProperty("user.home"));
    String list = variable(KUBECONFIG, "");
    Stream<Path> files =
        list.isEmpty()
            ? Stream.of(Path.of(home, ".kube", "config"))
            : Stream.of(list.split(File.pathSeparator, -1))
                .filter(name -> !name.isEmpty())
                .map(Path::of);
    return files.map(Path::toAbsolutePath).toList();
  }

  private @Nullable Context inCluster() {
    String host = variable("KUBERNETES_SERVICE_HOST", "");
    Path token =
        Path.of(variable("KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN", SERVICE_ACCOUNT + "token"));
    if (host.isEmpty() || !Files.isReadable(token)) {
      return null;
    }
    String literal = host.contains(":") ? "[" + host + "]" : host;
    Url server = Url.parse("https://" + literal + ":" + variable("KUBERNETES_SERVICE_PORT", ""));
    if (server == null) {
      throw new SettingsException("KUBERNETES_SERVICE_HOST", "it and its port are no address");
    }
    Path file = Path.of(variable("KUBERNETES_CERTS_CA_FILE", SERVICE_ACCOUNT + "ca.crt"));
    Pem authority = Files.exists(file) ? new Pem(file.toString(), file, "") : null;
    Cluster cluster = Cluster.at(server, authority, environment);
    return new Context("", cluster, AuthInfo.ofTokenFile(token), List.of());
  }

  private String variable(String name, String otherwise) {
    String value = environment.getOrDefault(name, "");
    return value.isEmpty() ? otherwise : value;
  }
}
