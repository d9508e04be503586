package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.ContinueTokens;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What a tenant gets with {@code allowedOnly}, and that it learns nothing of the others. */
class AllowedOnlyIT {
  private static final String MANY = "/skim/v1/objects";

  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String group = Scratch.name("tenancy") + ".example.com";
  private static final Crd widgets = cluster.crd(group, "Widget").install();
  private static final Crd gadgets = cluster.crd(group, "Gadget").install();
  private static final Crd vaults = cluster.crd(group, "Vault").install();
  private static final Crd zones = cluster.crd(group, "Zone").clusterScoped().install();
  private static final String mine = cluster.namespace();
  private static final String theirs = cluster.namespace();

  private static Http tenant;
  private static Http admin;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    for (Crd kind : List.of(widgets, gadgets)) {
      kind.createMany(mine, 3, i -> Map.of("spec", Map.of("size", i)));
    }
    Account account = cluster.account(mine);
    account.grantIn(mine, widgets.rule("list"), gadgets.rule("list"));
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .resource("gadgets", gadgets, "namespaces=" + mine + "," + theirs)
            .resource("vaults", vaults, "keep=spec.other", "label-selector=!hidden")
            .resource("zones", zones)
            .set("skim.auth.mode", "kubernetes")
            .set("skim.auth.cache-ttl", "1s")
            .start();
    tenant = skim.api().withToken(account.token());
    admin = skim.api().withToken(cluster.adminToken());
  }

  @Test
  void othersObjectsChangeNothingButTheListsVersion() {
    List<String> urls = new ArrayList<>();
    for (String path :
        List.of(
            widgets.path(),
            gadgets.path(),
            vaults.path(),
            zones.path(),
            widgets.path(theirs),
            MANY)) {
      for (String query :
          List.of(
              "",
              "limit=2",
              "count=true",
              "groupBy=spec.size,spec.onlyTheirs",
              "sortBy=-spec.size&offset=1&limit=1",
              "fieldSelector=spec.onlyTheirs=1",
              "fieldSelector=spec.size=1&single=true",
              "fieldSelector=metadata.name=other&fields=spec.onlyTheirs",
              "fieldSelector=metadata.namespace=" + theirs,
              "format=prometheus&metric=m&value=spec.size")) {
        urls.add(
            path
                + "?allowedOnly=true&"
                + query
                + (path.equals(MANY) ? "&resources=*." + group : ""));
      }
    }
    List<String> before = urls.stream().map(AllowedOnlyIT::allThatShows).toList();

    String elsewhere = cluster.namespace();
    String body = "{'spec': {'size': 1, 'onlyTheirs': 1}}";
    for (Crd kind : List.of(widgets, gadgets, vaults)) {
      create(kind, theirs, "other", body);
    }
    create(widgets, elsewhere, "other", body);
    create(vaults, mine, "other", body);
    create(zones, "", "other", body);

    for (int i = 0; i < urls.size(); i++) {
      assertThat(allThatShows(urls.get(i))).as(urls.get(i)).isEqualTo(before.get(i));
    }
    assertThat(String.join("", before))
        .contains(
            "no object has spec.onlyTheirs",
            "\"remainingItemCount\":1",
            "[{\"count\":6}]",
            "namespaces=" + mine)
        .doesNotContain(theirs, "hidden", ",keep");
    assertThat(admin.get(widgets.path(), "fieldSelector", "spec.onlyTheirs=1").items()).hasSize(2);
  }

  /**
   * The status, the headers and the body. Time moves the staleness, and a token has two versions.
   */
  private static String allThatShows(String url) {
    Reply reply = tenant.withHeader("Skim-Chain", "1").get(url);
    Map<String, List<String>> headers = new TreeMap<>(reply.headers());
    headers.keySet().removeAll(List.of("skim-staleness", "content-length"));
    return reply.status()
        + " "
        + headers
        + ContinueTokens.withoutVersions(reply.text())
            .replaceFirst("\"resourceVersion\":\"\\d+\"},\"items\"", "");
  }

  @Test
  void withoutItEveryResourceNeedsItsRight() {
    String both = widgets.name() + "," + gadgets.name();

    assertThat(tenant.get(MANY, "resources", both, "namespace", mine).items()).hasSize(6);
    assertThat(tenant.get(MANY, "resources", both).failure(403))
        .contains("cannot list", "cluster scope");
    assertThat(tenant.get(MANY, "resources", "*." + group, "namespace", mine).failure(403))
        .contains(vaults.name());
    skim.api().get(MANY, "resources", both).failure(401);
    skim.api().withToken("nobody").get(widgets.path(), "allowedOnly", "true").failure(401);
  }

  @Test
  void anAnswerThatIsCachedForOneCallerIsNotGivenToAnother() {
    Http stranger = skim.api().withToken(cluster.account(mine).token());
    String url =
        MANY + "?allowedOnly=true&count=true&namespace=" + mine + "&resources=" + widgets.name();
    double hits = skim.metric("skim_answer_cache_hits_total");
    for (int i = 0; i < 3; i++) {
      assertThat(tenant.get(url).text()).isEqualTo("[{\"count\":3}]\n");
    }

    assertThat(skim.metric("skim_answer_cache_hits_total")).isGreaterThan(hits);
    assertThat(stranger.get(url).text()).isEqualTo("[{\"count\":0}]\n");
  }

  @Test
  void aTenantIsToldOfItsMistakes() {
    assertThat(tenant.get(widgets.path(), "allowedOnly", "true", "sortBy", "a..b").failure(400))
        .contains("sortBy");
    assertThat(tenant.get(widgets.path(), "allowedOnly", "true", "watch", "true").failure(400))
        .contains("allowedOnly");
  }

  @Test
  void pagesAreOfOneSnapshotAndOfTheCallersOwn() {
    String url = widgets.path() + "?allowedOnly=true&limit=2";
    String token = tenant.get(url).json().at("/metadata/continue").asText();
    create(widgets, theirs, "between-pages", "{}");

    assertThat(tenant.get(url, "continue", token).keys()).containsExactly(mine + "/object-00002");
    Http stranger = skim.api().withToken(cluster.account(mine).token());
    stranger.get(url, "continue", token).failure(410);
    stranger.get(gadgets.path() + "?allowedOnly=true", "continue", token).failure(410);
  }

  @Test
  void aHeldRequestFollowsTheCallersRights() {
    List<String> spaces = Stream.generate(cluster::namespace).limit(3).toList();
    Account account = cluster.account(spaces.get(0));
    Account.Grant grant = account.grantIn(spaces.get(0), widgets.rule("list"));
    Http caller = skim.api().withToken(account.token());
    String url = widgets.path() + "?allowedOnly=true&waitSeconds=600&labelSelector=held";
    String body = "{'metadata': {'labels': {'held': 'yes'}}}";

    CompletableFuture<Reply> held = hold(caller, url, caller.get(url));
    create(widgets, spaces.get(1), "denied", body);
    create(widgets, spaces.get(2), "later", body);
    create(widgets, spaces.get(0), "first", body);
    assertThat(held.join().names()).containsExactly("first");

    held = hold(caller, url, held.join());
    account.grantIn(spaces.get(2), widgets.rule("list"));
    assertThat(held.join().names()).containsExactlyInAnyOrder("first", "later");

    held = hold(caller, url, held.join());
    grant.revoke();
    assertThat(held.join().names()).containsExactly("later");
  }

  @Test
  void aHeldRequestThatIsReviewedAnewStillEndsAtItsTime() {
    String url = MANY + "?allowedOnly=true&waitSeconds=4&resources=*." + group;

    Http holding = tenant.withHeader("If-None-Match", tenant.get(url).header("ETag"));
    long began = System.nanoTime();

    holding.get(url).expect(304);

    assertThat(Duration.ofNanos(System.nanoTime() - began)).isGreaterThan(Duration.ofMillis(3900));
    assertThat(skim.metrics().sum("skim_resource_held_requests")).isZero();
  }

  private static CompletableFuture<Reply> hold(Http caller, String url, Reply latest) {
    CompletableFuture<Reply> held =
        caller.withHeader("If-None-Match", latest.header("ETag")).getAsync(url);
    skim.eventually(() -> assertThat(skim.metrics().sum("skim_resource_held_requests")).isOne());
    return held.orTimeout(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  private static void create(Crd kind, String namespace, String name, String body) {
    String version = Json.version(kind.create(namespace, name, body));
    admin.getCaughtUp(kind.path(namespace), "resourceVersion", version).ok();
  }
}
