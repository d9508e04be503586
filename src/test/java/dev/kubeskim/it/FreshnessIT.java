package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Freshness;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Watches that stay open but fall behind, beside healthy ones under churn. All happens once, while
 * every cache is read again and again. The tests then hold what the answers claimed against when
 * the writes were acknowledged.
 */
@Order(2)
class FreshnessIT {
  /** Two heartbeats and 5 s. */
  private static final Duration NOTICE = Duration.ofSeconds(15);

  /** Enough for several answers after {@link #NOTICE}. Slow writers make the fault last longer. */
  private static final Duration FAULT = Duration.ofSeconds(23);

  private static final Duration ETCD_DELAY = Duration.ofSeconds(18);
  private static final String SELECTOR = "tier=web";
  private static final int OBJECTS = 20;

  /** Neither the first nor the last, by name or by version. It has {@code tier=web}. */
  private static final String VICTIM = "object-00008";

  private record Write(Instant acknowledged, Predicate<List<JsonNode>> isIn) {}

  /**
   * @param lacksSince when the oldest write that it lacks was acknowledged
   * @param strictStatus the status of a request just after it, with {@code maxStalenessSeconds=10}
   * @param answered when that request had its answer
   */
  private record Answer(
      Freshness claim, Optional<Instant> lacksSince, int strictStatus, Instant answered) {
    boolean isBehindBy(Duration lag) {
      return lacksSince.filter(since -> since.plus(lag).isBefore(claim.asked())).isPresent();
    }
  }

  private static final List<Cache> behind = new ArrayList<>();
  private static final List<Cache> healthy = new ArrayList<>();

  @AutoClose("shutdownNow")
  private static final ExecutorService threads = Executors.newCachedThreadPool();

  @AutoClose private static ControlPlane cluster;
  @AutoClose private static Relay link;
  @AutoClose private static Skim direct;
  @AutoClose private static Skim distant;
  private static String namespace;
  private static Instant healed;

  @BeforeAll
  static void fallBehindAndCatchUp() {
    cluster = ControlPlane.startWithEtcdRelay();
    link = Relay.to(cluster);
    namespace = cluster.namespace();
    String other = cluster.namespace();
    Skim.Builder near = Skim.on(cluster).set("skim.heartbeat", "5s");
    Skim.Builder far = Skim.on(link.kubeconfig()).set("skim.heartbeat", "5s");
    String selective = "label-selector=" + SELECTOR;
    List<Cache> missCreate =
        List.of(new Cache("create", near), new Cache("selective-create", near, selective));
    List<Cache> missDelete =
        List.of(new Cache("delete", near), new Cache("selective-delete", near, selective));
    Cache delayed = new Cache("delayed-etcd-watch", near);
    Cache slow = new Cache("slow-link", far);
    Cache plain = new Cache("plain", near);
    Cache namespaced = new Cache("namespaced", near, "namespaces=" + namespace);
    Cache mixed = new Cache("selective", near, "label-selector=tier in (a,web)");
    Cache bystander = new Cache("churn-outside-the-selector", near, selective);
    Stream.of(missCreate, missDelete, List.of(delayed, slow)).forEach(behind::addAll);
    healthy.addAll(List.of(plain, namespaced, mixed, bystander));
    direct = near.start();
    distant = far.start();
    all().forEach(cache -> cache.skim = cache == slow ? distant : direct);
    // Until its first late event, this watch is a mute one, where only an object that has been
    // written of late is compared at every probe.
    delayed.update(0);
    direct.eventually(() -> assertThat(delayed.metric("events_total")).isOne());

    CompletableFuture<Void> over = new CompletableFuture<>();
    List<CompletableFuture<Void>> background = new ArrayList<>();
    try {
      all().forEach(cache -> background.add(repeat(cache::read, 500, over::isDone)));
      for (Cache cache : healthy) {
        RandomWrites churn = new RandomWrites(cache.widgets, List.of(namespace, other), 1);
        background.add(repeat(churn::write, 200, over::isDone));
      }

      Stream.concat(missCreate.stream(), missDelete.stream())
          .forEach(cache -> cluster.etcdRelay().mute(cache.widgets));
      cluster.etcdRelay().delay(delayed.widgets, ETCD_DELAY);
      link.throttle(4_000);
      missCreate.forEach(Cache::create);
      missDelete.forEach(Cache::delete);
      Instant end = Instant.now().plus(FAULT);
      Instant latest = end.plus(Eventually.PATIENCE.dividedBy(2));
      BooleanSupplier ended =
          () -> Instant.now().isAfter(behind.stream().allMatch(Cache::wasFarBehind) ? end : latest);
      CompletableFuture.allOf(
              repeat(() -> delayed.update(0), 300, ended),
              // About ten times what the link carries.
              repeat(() -> slow.update(6_000), 200, ended))
          .join();

      healed = Instant.now();
      cluster.etcdRelay().heal();
      link.thaw();
      Instant deadline = healed.plus(Eventually.PATIENCE.dividedBy(2));
      Eventually.await()
          .until(
              () ->
                  behind.stream().allMatch(Cache::hasRecovered) || Instant.now().isAfter(deadline));
    } finally {
      over.complete(null);
    }
    background.forEach(CompletableFuture::join);
  }

  static List<Cache> behind() {
    return behind;
  }

  static List<Cache> healthy() {
    return healthy;
  }

  static Stream<Cache> all() {
    return Stream.concat(behind.stream(), healthy.stream());
  }

  @ParameterizedTest
  @MethodSource("behind")
  void turnsStaleWithinTwoHeartbeatsAndFiveSeconds(Cache cache) {
    List<Answer> late =
        cache.answers.stream()
            .filter(answer -> answer.isBehindBy(NOTICE))
            .filter(answer -> answer.answered().isBefore(healed))
            .toList();

    assertThat(late).as("answers of %s that were far behind", cache).isNotEmpty();
    assertThat(late)
        .as("%s", cache)
        .filteredOn(answer -> !answer.claim().warned() || answer.strictStatus() != 503)
        .isEmpty();
  }

  @ParameterizedTest
  @MethodSource("behind")
  void neverClaimsAWriteThatItLacks(Cache cache) {
    assertThat(cache.answers)
        .as("%s", cache)
        .filteredOn(
            answer ->
                answer.lacksSince().filter(answer.claim().completeUntil()::isAfter).isPresent())
        .isEmpty();
  }

  @ParameterizedTest
  @MethodSource("behind")
  void catchesUpWithoutAList(Cache cache) {
    assertThat(cache.hasRecovered()).as("%s is synced%n%s", cache, cache.skim.log()).isTrue();
    assertThat(cache.metric("relists_total")).as("%s%n%s", cache, cache.skim.log()).isOne();
    assertThat(cluster.longLists(cache.widgets)).as("%s", cache).isEqualTo(cache.listsBefore + 1);
  }

  @ParameterizedTest
  @MethodSource("healthy")
  void staysSyncedUnderChurn(Cache cache) {
    assertThat(cache.answers)
        .as("%s%n%s", cache, cache.skim.log())
        .isNotEmpty()
        .filteredOn(answer -> answer.claim().warned() || answer.strictStatus() != 200)
        .isEmpty();
    assertThat(cache.metric("relists_total")).as("%s", cache).isOne();
    assertThat(cache.metric("errors_total")).as("%s", cache).isZero();
  }

  private static CompletableFuture<Void> repeat(
      Runnable step, long pauseMillis, BooleanSupplier done) {
    return CompletableFuture.runAsync(
        () -> {
          while (!done.getAsBoolean()) {
            step.run();
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pauseMillis));
          }
        },
        threads);
  }

  /** A cached resource, with the writes to it and the answers about it. */
  static final class Cache {
    private final String name;
    private final Crd widgets = cluster.crd().install();
    private final List<Write> writes = new CopyOnWriteArrayList<>();
    private final List<Answer> answers = new CopyOnWriteArrayList<>();
    private final long listsBefore;
    private Skim skim;

    Cache(String name, Skim.Builder builder, String... settings) {
      this.name = name;
      widgets.createMany(namespace, OBJECTS, i -> body(i % 2 == 0 ? "web" : "db"));
      listsBefore = cluster.longLists(widgets);
      builder.resource(name, widgets, settings);
    }

    void create() {
      String added = VICTIM + "-added";
      widgets.create(namespace, added, body("web"));
      acknowledged(items -> find(items, added).isPresent());
    }

    void delete() {
      widgets.delete(namespace, VICTIM);
      acknowledged(items -> find(items, VICTIM).isEmpty());
    }

    /** Only ever of one object, so that few of the objects give the lag away. */
    void update(int bytes) {
      int serial = writes.size() + 1;
      widgets.patchForVersion(
          namespace, VICTIM, Map.of("spec", Map.of("serial", serial, "load", "x".repeat(bytes))));
      acknowledged(items -> find(items, VICTIM).orElseThrow().at("/spec/serial").asInt() >= serial);
    }

    void read() {
      Instant asked = Instant.now();
      Reply reply = skim.api().get(widgets.path(), "fields", "spec.serial");
      Reply strict = skim.api().head(widgets.path(), "maxStalenessSeconds", "10");
      List<JsonNode> items = reply.items();
      Optional<Instant> lacksSince =
          writes.stream()
              .filter(write -> !write.isIn().test(items))
              .map(Write::acknowledged)
              .findFirst();
      answers.add(
          new Answer(Freshness.of(asked, reply), lacksSince, strict.status(), Instant.now()));
    }

    boolean wasFarBehind() {
      return answers.stream().anyMatch(answer -> answer.isBehindBy(NOTICE));
    }

    boolean hasRecovered() {
      Answer last = answers.get(answers.size() - 1);
      return last.claim().completeUntil().isAfter(healed)
          && !last.claim().warned()
          && last.lacksSince().isEmpty();
    }

    double metric(String metric) {
      return skim.metric("skim_resource_" + metric, "resource", name);
    }

    @Override
    public String toString() {
      return name;
    }

    private void acknowledged(Predicate<List<JsonNode>> isIn) {
      writes.add(new Write(Instant.now(), isIn));
    }

    private static Optional<JsonNode> find(List<JsonNode> items, String name) {
      return items.stream().filter(item -> Json.name(item).equals(name)).findAny();
    }

    private static Map<String, ?> body(String tier) {
      return Map.of(
          "metadata", Map.of("labels", Map.of("tier", tier)),
          "spec", Map.of("serial", 0, "padding", "x".repeat(1500)));
    }
  }
}
