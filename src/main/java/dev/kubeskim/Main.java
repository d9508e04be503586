package dev.kubeskim;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.ResourceSpec;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The command line. */
@QuarkusMain
public final class Main {
  private static final int WRONG_USE = 2;
  private static final String HELP =
      """
      Usage: kube-skim [COMMAND]

      Serves label-selected, field-trimmed reads of Kubernetes resources from memory.

        (none)     Serve until SIGTERM.
        check      Check the settings, with no cluster.
        rbac [--name NAME] [--service-account NAMESPACE:NAME]
                   Print the least roles for the settings, and bindings if given an account.
        warm-up    Write a start-up cache for this Java into lib/, with no cluster.
        --help     Print this.
        --version  Print the version.

      Settings come from ./application.properties, from the files in QUARKUS_CONFIG_LOCATIONS
      and from the environment. The least is one resource:

        skim.resources.releases.resource=releases.fleet.example.com

      Credentials come from KUBECONFIG, ~/.kube/config or the pod. JAVA_HOME and JAVA_OPTS are
      honoured. The exit status is 2 for a wrong setting or command.
      """;

  Main() {}

  public static void main(String[] args) {
    try {
      run(List.of(args));
    } catch (SettingsException e) {
      System.err.println("kube-skim: " + e.getMessage());
      System.exit(WRONG_USE);
    }
  }

  private static void run(List<String> args) {
    if (args.contains("--help") || args.contains("-h")) {
      System.out.print(HELP);
    } else if (args.isEmpty()) {
      serve(SettingsSource.ofProcess());
    } else if (args.equals(List.of("--version"))) {
      System.out.println("kube-skim " + version());
    } else if (args.equals(List.of("check"))) {
      check(SettingsSource.ofProcess());
    } else if (args.equals(List.of("warm-up"))) {
      serve(WarmUp.begin());
    } else if (args.get(0).equals("rbac")) {
      rbac(args.subList(1, args.size()));
    } else {
      throw new SettingsException(String.join(" ", args), "unknown command; see --help");
    }
  }

  private static void serve(SettingsSource source) {
    Settings settings = SettingsReader.read(source);
    source.quarkusSettings().forEach(System::setProperty);
    // Quarkus has further sources, such as .env. None may move the API off the host that was
    // checked.
    String host = source.get("quarkus.http.host");
    System.setProperty("quarkus.http.host", host.isEmpty() ? "127.0.0.1" : host);
    // Quarkus would refuse a bare < or > in a query, which the apiserver takes.
    System.setProperty("vertx.disableURIValidation", "true");
    Service.prepare(settings, Cluster.find());
    Quarkus.run();
  }

  private static void check(SettingsSource source) {
    Settings settings = SettingsReader.read(source);
    int quarkusSettings = source.quarkusSettings().size();
    for (ResourceSpec spec : settings.resources()) {
      List<String> trimmed = spec.retention().kinds();
      System.out.printf(
          "%s: %s in %s, trimmed by %s%n",
          spec.name(),
          spec.resource(),
          spec.namespaces().isEmpty() ? "all namespaces" : String.join(",", spec.namespaces()),
          trimmed.isEmpty() ? "nothing" : String.join(",", trimmed));
    }
    System.out.println(
        "The settings are valid."
            + (quarkusSettings == 0 ? "" : " Quarkus checks its own further at the start."));
  }

  private static void rbac(List<String> args) {
    Map<String, String> options = new HashMap<>();
    Iterator<String> words = args.stream().flatMap(arg -> Stream.of(arg.split("=", 2))).iterator();
    while (words.hasNext()) {
      String option = words.next();
      if (!List.of("--name", "--service-account").contains(option) || !words.hasNext()) {
        throw new SettingsException(option, "unknown option, or no value; see --help");
      }
      options.put(option, words.next());
    }
    String account = options.get("--service-account");
    if (account != null && !account.matches("[^:]+:[^:]+")) {
      throw new SettingsException("--service-account", "write it as NAMESPACE:NAME");
    }
    Settings settings = SettingsReader.read(SettingsSource.ofProcess());
    System.out.print(Rbac.yaml(settings, options.getOrDefault("--name", "kube-skim"), account));
  }

  static String version() {
    return requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "dev");
  }
}
