package dev.kubeskim.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.config.ResourceEntry;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.SettingsException;
import dev.kubeskim.config.SettingsReader;
import dev.kubeskim.config.SettingsSource;
import dev.kubeskim.config.SettingsWarnings;
import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Context;
import dev.kubeskim.kubeconfig.Loader;
import dev.kubeskim.kubeconfig.Upstream;
import dev.kubeskim.meta.ServiceAccount;
import dev.kubeskim.upstream.ClusterLookup;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command line. Only serving and {@code warm-up} start Quarkus and open ports. */
@QuarkusMain
@Command(
    name = "kube-skim",
    description = {
      "Serves label-selected, field-trimmed reads of Kubernetes resources from memory.",
      "With no command, it serves until SIGTERM."
    },
    footer =
        """
        %nSettings come from ./application.properties or .yaml, from the files in
        QUARKUS_CONFIG_LOCATIONS and from the environment. One resource is enough:

          skim.resources.releases.resource=releases.fleet.example.com

        Credentials come from KUBECONFIG, ~/.kube/config or the pod. JAVA_HOME and
        JAVA_OPTS are honoured. The exit status is 2 for a wrong setting or command.""",
    mixinStandardHelpOptions = true,
    scope = CommandLine.ScopeType.INHERIT)
public final class Main implements Runnable {
  public static void main(String[] args) {
    try {
      if (args.length == 0) {
        // With nothing to parse, picocli would only cost the service time and memory.
        new Main().run();
      } else {
        // A credential plugin that a command gave up on may still hold a thread.
        System.exit(execute(args));
      }
    } catch (SettingsException e) {
      say(e.getMessage());
      System.exit(SettingsException.EXIT_STATUS);
    }
  }

  private static int execute(String[] args) {
    CommandLine commands = new CommandLine(new Main());
    commands.setExpandAtFiles(false).setOverwrittenOptionsAllowed(true);
    commands.setCaseInsensitiveEnumValuesAllowed(true);
    Stream.concat(Stream.of(commands), commands.getSubcommands().values().stream())
        .forEach(command -> command.getCommandSpec().version("kube-skim " + version()));
    try {
      return new CommandLine.RunLast().execute(commands.parseArgs(args));
    } catch (CommandLine.ParameterException e) {
      boolean unknown = e instanceof CommandLine.UnmatchedArgumentException;
      String problem = unknown ? "unknown command or option" : e.getMessage();
      throw new SettingsException(String.join(" ", args), problem + "; see --help");
    } catch (CommandLine.ExecutionException e) {
      throw e.getCause() instanceof SettingsException wrong ? wrong : e;
    }
  }

  /** Serves. The settings are checked first, so that a mistake is one line and no stack trace. */
  @Override
  public void run() {
    SettingsSource source = SettingsSource.ofProcess();
    Settings settings = read(source);
    SettingsWarnings.ofHeap(settings).ifPresent(Main::say);
    // Quarkus would refuse a bare < or > in a query, which the apiserver takes. It has no setting.
    System.setProperty("vertx.disableURIValidation", "true");
    Quarkus.run(null, new ServiceExit(source));
  }

  /** The options of {@code check} that need a cluster. */
  static final class ClusterOptions {
    @Option(
        names = "--cluster",
        description = "Also test names, rights and paths, list once, and print the memory limit.")
    boolean cluster;

    @Option(
        names = "--service-account",
        paramLabel = "NAMESPACE:NAME",
        description = "Test this account's rights in place of your own.")
    @Nullable String account;

    @Option(
        names = {"-o", "--output"},
        paramLabel = "FORMAT",
        description = "text, json, or limit for the memory limit alone.")
    SurveyReport.@Nullable Format format;
  }

  @Command(description = "Check the settings. Only --cluster asks a cluster.")
  int check(@Mixin ClusterOptions options) {
    if (options.cluster) {
      return checkCluster(
          account(options.account), requireNonNullElse(options.format, SurveyReport.Format.TEXT));
    }
    if (options.account != null || options.format != null) {
      throw new SettingsException(
          options.account != null ? "--service-account" : "--output", "it needs --cluster");
    }
    checkOffline();
    return 0;
  }

  private static int checkCluster(@Nullable ServiceAccount account, SurveyReport.Format format) {
    Settings settings = read(SettingsSource.ofProcess());
    Findings findings = new Findings(Main::say);
    try (ClusterLookup cluster = ClusterLookup.open(version(), settings)) {
      requireNonNull(Loader.ofProcess().find()).warnings().forEach(findings::warning);
      List<Measurement> measured = new Survey(settings, cluster, account, findings).run();
      System.out.print(new SurveyReport(settings, measured, findings).as(format));
    } catch (IOException e) {
      findings.failure("the check cannot go on: " + e.getMessage());
    }
    return findings.exitStatus();
  }

  private static void checkOffline() {
    SettingsSource source = SettingsSource.ofProcess();
    Settings settings = read(source);
    SettingsWarnings.ofLikelyTwins(settings).forEach(Main::say);
    SettingsWarnings.ofWidenedMembers(settings).forEach(Main::say);
    SettingsWarnings.ofHeap(settings)
        .ifPresent(warning -> say(warning + " (check sees its own heap, not the service's)"));
    warnOfKubeconfig();
    describeUpstream(Upstream.of(settings.skim(), System.getenv()));
    String note =
        source.quarkusSettings().isEmpty() ? "" : " Quarkus checks its own further at the start.";
    for (ResourceEntry entry : settings.entries()) {
      ResourceSpec spec = entry.shared();
      List<String> trimmed = spec.retention().kinds();
      System.out.printf(
          "%s: %s in %s, trimmed by %s%n",
          spec.name(),
          entry.resources() + (entry.exclude().isEmpty() ? "" : " less " + entry.exclude()),
          namespacesOf(spec),
          trimmed.isEmpty() ? "nothing" : String.join(",", trimmed));
    }
    SettingsWarnings.heapNeeded(settings)
        .ifPresent(mib -> System.out.printf("max-bytes calls for a heap of %s MiB.%n", mib));
    System.out.println("The settings are valid." + note);
  }

  /** A missing authority is only a warning, since it is often a file that only the pod has. */
  private static void describeUpstream(@Nullable Cluster upstream) {
    if (upstream != null) {
      try {
        Upstream.checkAuthority(upstream);
      } catch (SettingsException refused) {
        say("a start on this machine would be refused: " + refused.getMessage());
      }
      String token = upstream.server().isTls() ? "with our token" : "with no credentials";
      System.out.printf("Objects come from the kube-skim at %s, %s.%n", upstream.server(), token);
    }
  }

  private static String namespacesOf(ResourceSpec spec) {
    if (!spec.namespaceSelector().isEmpty()) {
      return "namespaces labelled " + spec.namespaceSelector();
    }
    return spec.namespaces().isEmpty() ? "all namespaces" : String.join(",", spec.namespaces());
  }

  /** Only a warning, since the settings are often for a pod that has other credentials. */
  private static void warnOfKubeconfig() {
    try {
      Context context = Loader.ofProcess().find();
      if (context != null) {
        context.warnings().forEach(Main::say);
      }
    } catch (SettingsException refused) {
      say("a start with this kubeconfig would be refused: " + refused.getMessage());
    }
  }

  @Command(description = "Print the least roles, called NAME, and their bindings to an account.")
  void rbac(
      @Option(names = "--name", paramLabel = "NAME", defaultValue = "kube-skim") String name,
      @Option(names = "--service-account", paramLabel = "NAMESPACE:NAME") @Nullable String user,
      @Option(names = "--offline", description = "Ask no cluster what the names mean.")
          boolean offline,
      @Option(
              names = "--exact",
              description = "Grant only the resources that the wildcards stand for today.")
          boolean exact) {
    ServiceAccount account = account(user);
    Settings settings = read(SettingsSource.ofProcess());
    boolean certain =
        settings.resources().stream().allMatch(RuleTargets::isCertain)
            && !WildcardTargets.needCluster(settings, exact);
    try (ClusterLookup cluster = offline || certain ? null : clusterIfConfigured()) {
      Rbac rbac = new Rbac(Main::say);
      RuleTargets targets = new RuleTargets(cluster == null ? null : cluster::find, Main::say);
      rbac.grant(settings, targets::of, new WildcardTargets(settings, cluster, exact));
      System.out.print(rbac.yaml(name, account));
    }
  }

  private static @Nullable ServiceAccount account(@Nullable String option) {
    if (option == null) {
      return null;
    }
    if (!option.matches("[^:]+:[^:]+")) {
      throw new SettingsException("--service-account", "write it as NAMESPACE:NAME");
    }
    String[] parts = option.split(":", 2);
    return new ServiceAccount(parts[0], parts[1]);
  }

  /** Having no kubeconfig is usual for {@code rbac}, but one that is refused is worth a line. */
  private static @Nullable ClusterLookup clusterIfConfigured() {
    try {
      return Loader.ofProcess().find() == null ? null : ClusterLookup.ofApiserver(version());
    } catch (SettingsException refused) {
      say("going on without a cluster, since the kubeconfig is refused: " + refused.getMessage());
      return null;
    }
  }

  @Command(name = "warm-up", description = "Write a start-up cache for this Java into lib/.")
  void warmUp() {
    WarmUp.begin();
    run();
  }

  private static Settings read(SettingsSource source) {
    Settings settings = SettingsReader.read(source);
    Upstream.of(settings.skim(), System.getenv());
    source.warnings().forEach(Main::say);
    return settings;
  }

  private static String version() {
    return requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "dev");
  }

  /** One line on standard error, which leaves standard output to a command's result. */
  static void say(@Nullable String line) {
    System.err.println("kube-skim: " + line);
  }
}
