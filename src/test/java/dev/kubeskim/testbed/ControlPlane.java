package dev.kubeskim.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A real etcd and kube-apiserver, run by {@code hack/control-plane}. */
public final class ControlPlane implements AutoCloseable {
  /** Enough for a first use, which downloads the programs. */
  public static final Duration INSTALL_TIME = Duration.ofMinutes(10);

  private static final Path LAUNCHER = Scratch.ROOT.resolve("hack/control-plane");

  /** The administrator is exempt from fairness, but would still pay for its bookkeeping. */
  private static final List<String> THRIFT = List.of("--enable-priority-and-fairness=false");

  private static ControlPlane shared;
  private static Path programs;

  private final Path folder = Scratch.folder("cluster");
  private final Thread stopAtExit = new Thread(this::stop);
  private final String adminToken;
  private final Http anonymous;

  /** Null if the apiserver talks straight to etcd. */
  private final EtcdRelay etcdRelay;

  private ControlPlane(boolean relayed, String... apiserverFlags) {
    etcdRelay = relayed ? new EtcdRelay(() -> URI.create(read("etcd.url")).getPort()) : null;
    Runtime.getRuntime().addShutdownHook(stopAtExit);
    launcher(
        "start", Stream.concat(THRIFT.stream(), Stream.of(apiserverFlags)).toArray(String[]::new));
    adminToken = read("token");
    anonymous = Http.at(read("url"), authority());
  }

  /** The one that tests share. Keep to namespaces and CRDs of your own, and do not break it. */
  public static synchronized ControlPlane shared() {
    if (shared == null) {
      shared = new ControlPlane(false);
    }
    return shared;
  }

  /** A private one, to break and then to close. */
  public static ControlPlane start(String... apiserverFlags) {
    return new ControlPlane(false, apiserverFlags);
  }

  /** A private one whose apiserver reaches etcd through an {@link #etcdRelay}. */
  public static ControlPlane startWithEtcdRelay() {
    return new ControlPlane(true);
  }

  static synchronized Path program(String name) {
    if (programs == null) {
      programs = Path.of(Command.of(LAUNCHER, "bin").run(INSTALL_TIME).ok().strip());
    }
    return programs.resolve(name);
  }

  /** Installs the reference workload's CRD, and creates this many of its objects. */
  public Resource loadReleases(int count) {
    Command.of("python3", "-B", "hack/workload/workload.py", folder.toString(), "load", "" + count)
        .run(Duration.ofMinutes(4))
        .ok();
    return resource("fleet.example.com/v1", "Release", "releases");
  }

  public String url() {
    return anonymous.url();
  }

  public int port() {
    return anonymous.port();
  }

  /** The PEM file to trust. */
  public Path authority() {
    return folder.resolve("certs/apiserver.crt");
  }

  public String adminToken() {
    return adminToken;
  }

  public Http admin() {
    return as(adminToken);
  }

  public Http as(String token) {
    return anonymous.withToken(token);
  }

  /** The administrator's kubeconfig. */
  public Path kubeconfig() {
    return folder.resolve("kubeconfig");
  }

  /** A kubeconfig for this apiserver at a URL, its own or a {@link Relay}'s. */
  public Path kubeconfig(String url, String token) {
    return Kubeconfig.write(url, authority(), token);
  }

  /** kubectl as the administrator. */
  public Command kubectl(String... arguments) {
    return Command.kubectl(kubeconfig(), arguments);
  }

  public Metrics metrics() {
    return new Metrics(admin().get("/metrics").ok().text());
  }

  /** How many lists of a resource the apiserver has answered with more than 10 kB. */
  public long longLists(Resource resource) {
    Metrics metrics = metrics();
    String[] lists = {"verb", "LIST", "group", resource.group(), "resource", resource.plural()};
    String[] shortLists =
        Stream.concat(Stream.of(lists), Stream.of("le", "10000")).toArray(String[]::new);
    return Math.round(
        metrics.value("apiserver_response_sizes_count", lists)
            - metrics.value("apiserver_response_sizes_bucket", shortLists));
  }

  /** Creates a namespace with a name of its own. */
  public String namespace() {
    return namespace(Scratch.name("test"));
  }

  /** Creates the namespace unless it exists. */
  public String namespace(String name) {
    Reply reply = admin().post("/api/v1/namespaces", Map.of("metadata", Map.of("name", name)));
    assertThat(reply.status()).as("%s", reply).isIn(201, 409);
    return name;
  }

  /** Creates a ServiceAccount that has no rights yet. */
  public Account account(String namespace) {
    Account account = new Account(this, namespace, Scratch.name("account"));
    resource("v1", "ServiceAccount", "serviceaccounts").create(namespace, account.name());
    return account;
  }

  /** A new CRD of Widgets in a group of its own, not yet installed. */
  public Crd crd() {
    return crd(Scratch.name("test") + ".example.com", "Widget");
  }

  /** A new CRD whose name matters, not yet installed. */
  public Crd crd(String group, String kind) {
    return new Crd(admin(), group, kind);
  }

  public Resource configMaps() {
    return resource("v1", "ConfigMap", "configmaps");
  }

  public Resource resource(String apiVersion, String kind, String plural) {
    return new Resource(admin(), apiVersion, kind, plural);
  }

  public void killApiserver() {
    disturb("kill", "apiserver");
  }

  /** Starts it again on the same port, and waits until it is ready. */
  public void startApiserver() {
    disturb("revive", "apiserver");
  }

  public void killEtcd() {
    disturb("kill", "etcd");
  }

  public void startEtcd() {
    disturb("revive", "etcd");
  }

  public EtcdRelay etcdRelay() {
    assertThat(etcdRelay).withFailMessage("use startWithEtcdRelay").isNotNull();
    return etcdRelay;
  }

  public void freezeEtcd() {
    signalEtcd("STOP");
  }

  public void thawEtcd() {
    signalEtcd("CONT");
  }

  /** Copies etcd's data as it is now. */
  public Path backUpEtcd() {
    Path backup = folder.resolve(Scratch.name("etcd-backup"));
    freezeEtcd();
    try {
      copy(folder.resolve("etcd"), backup);
    } finally {
      thawEtcd();
    }
    return backup;
  }

  /** Kills both servers, puts a backup in place and starts them again: versions go back in time. */
  public void restoreEtcd(Path backup) {
    killApiserver();
    killEtcd();
    Command.of("rm", "-r", folder.resolve("etcd").toString()).run().ok();
    copy(backup, folder.resolve("etcd"));
    startEtcd();
    startApiserver();
  }

  @Override
  public void close() {
    requirePrivate();
    stop();
    if (etcdRelay != null) {
      etcdRelay.close();
    }
    Runtime.getRuntime().removeShutdownHook(stopAtExit);
  }

  /** Keeps the logs, and removes etcd's data, which is large. Usable while the JVM shuts down. */
  private void stop() {
    String script = "\"$0\" stop . && rm -rf etcd etcd-backup-*";
    Unchecked.run(
        () ->
            new ProcessBuilder("sh", "-c", script, LAUNCHER.toString())
                .directory(folder.toFile())
                .start()
                .waitFor());
  }

  private void signalEtcd(String signal) {
    Command.of("sh", "-c", "kill -" + signal + " " + disturb("pid", "etcd")).run().ok();
  }

  private String disturb(String command, String component) {
    requirePrivate();
    return launcher(command, component);
  }

  private void requirePrivate() {
    synchronized (ControlPlane.class) {
      assertThat(this)
          .withFailMessage("other tests need this control plane; start your own")
          .isNotSameAs(shared);
    }
  }

  private String launcher(String command, String... arguments) {
    return Command.of(LAUNCHER, command, folder.toString())
        .args(arguments)
        .env("ETCD_RELAY", etcdRelay == null ? "" : etcdRelay.url())
        .env("GOGC", 300) // Memory for CPU, which the tests are short of.
        .env("GOMAXPROCS", 1) // Go's idle threads spin, on cores that other tests could use.
        .run(INSTALL_TIME)
        .ok()
        .strip();
  }

  private String read(String file) {
    return Unchecked.get(() -> Files.readString(folder.resolve(file))).strip();
  }

  private static void copy(Path from, Path to) {
    Command.of("cp", "-Rp", from.toString(), to.toString()).run().ok();
  }
}
