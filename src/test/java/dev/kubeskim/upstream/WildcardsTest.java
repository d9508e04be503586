package dev.kubeskim.upstream;

import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;

import dev.kubeskim.api.Caches;
import dev.kubeskim.api.Feed;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Readiness;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.Typos;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.Variables;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.meta.ResourceType;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The test plays discovery, and each resource is written as {@code plural.version.group}. */
@QuarkusTest
class WildcardsTest {
  private static final String CERTS = "certs.v1.a.io";
  private static final String ISSUERS = "issuers.v1.a.io";

  @Inject Caches caches;

  private Roster roster = new Roster(List.of());
  private Readiness readiness;

  @BeforeEach
  void start() {
    caches.reconcile(List.of());
    readiness = new Readiness(caches.catalog());
  }

  @Test
  void aPathThatNoMemberIsAtSaysWhy() {
    configure("p.resource=*.a.io;p.exclude=orders;skim.limits.resources=1");
    assertThat(failure(503, get("/apis/a.io/v1/certs"))).contains("has not answered");
    failure(503, get("/apis"));

    discover(CERTS, ISSUERS, "orders.v1.a.io");

    assertThat(failure(503, get("/apis/a.io/v1/certs"))).contains("syncing");
    assertThat(failure(403, get("/apis/a.io/v2/certs"))).contains("only version v1");
    assertThat(failure(503, get("/apis/a.io/v1/issuers"))).contains("skim.limits.resources");
    assertThat(failure(403, get("/apis/a.io/v1/orders"))).contains("skim.resources.p.exclude");
    assertThat(failure(404, get("/apis/a.io/v1/hats"))).contains("CRD");
    failure(403, get("/apis/b.io/v1/certs"));

    roster.failed("discovery: refused");
    apply();
    assertThat(failure(503, get("/apis/a.io/v1/hats"))).contains("discovery: refused");
  }

  @Test
  void onlyACompleteAnswerMovesOrRemovesAMember() {
    configure("p.resource=*.a.io");
    discover("certs.v2.a.io", ISSUERS);
    List<CachedResource> before = caches.catalog().resources();

    roster.failed("discovery: refused");
    apply();
    roster.discovered(new ApiResources(List.of(), Set.of(), true));
    apply();
    roster.discovered(new ApiResources(served(CERTS), Set.of("a.io"), false));
    apply();
    assertThat(caches.catalog().resources()).isEqualTo(before);

    discover(CERTS);
    assertThat(caches.catalog().resources())
        .map(resource -> resource.spec().resource().toString())
        .containsExactly(CERTS);
  }

  @Test
  void aNewPreferredVersionIsBuiltAsideAndOurDiscoveryFollows() {
    configure("p.resource=*.a.io");
    discover(CERTS);
    caches.feed("p/certs.a.io").sync();

    discover("certs.v2.a.io", CERTS);

    get("/apis/a.io/v1/certs").then().statusCode(200);
    failure(503, get("/apis/a.io/v2/certs"));
    caches.successor().sync();
    eventually(() -> get("/apis/a.io/v2/certs").then().statusCode(200));
    failure(403, get("/apis/a.io/v1/certs"));
    get("/apis/a.io").then().body("versions.version", contains("v2"));
  }

  @Test
  void aStartWaitsForEachMemberToSyncOrFailAndForOneToSync() {
    configure("p.resource=*.a.io");
    assertThat(readiness.isReady(true)).isFalse();
    discover(CERTS, ISSUERS, "orders.v1.a.io");
    Feed certs = caches.feed("p/certs.a.io");
    Feed issuers = caches.feed("p/issuers.a.io");
    Feed orders = caches.feed("p/orders.a.io");

    Stream.of(certs, issuers, orders).forEach(f -> f.store().sync().fail(SyncState.FAILED, "403"));
    assertThat(readiness.isReady(true)).isFalse();
    orders.store().sync().fail(SyncState.SYNCING, "500");
    certs.sync();
    assertThat(readiness.isReady(true)).isFalse();
    Stream.of("500", "500", "500").forEach(orders.store().resource()::failed);
    assertThat(readiness.isReady(true)).isTrue();
  }

  @Test
  void whatComesLaterLeavesAReadyProcessReadyAndItsDiscoveryAnswering() {
    configure("p.resource=*.a.io");
    discover(CERTS);
    caches.feed("p/certs.a.io").sync();
    assertThat(readiness.isReady(true)).isTrue();

    discover(CERTS, ISSUERS);
    configure("p.resource=*.a.io;q.resource=*.b.io;r.resource=nodes");

    assertThat(readiness.isReady(true)).isTrue();
    get("/apis/a.io/v1").then().body("resources.name", contains("certs"));
    failure(503, get("/apis/b.io/v1/hats"));
  }

  @Test
  void anOptionalWildcardIsNotWaitedFor() {
    configure("p.resource=*.a.io;p.optional=true");

    assertThat(readiness.isReady(true)).isTrue();
  }

  @Test
  void membersFromDiskBridgeAnOutageButAWildcardWithoutAnyDoesNot() {
    roster = new Roster(List.of(type(CERTS), type("hats.v1.b.io")));
    configure("p.resource=*.a.io;q.resource=*.c.io");
    caches.feed("p/certs.a.io").loadInOutage();
    roster.failed("discovery: refused");
    apply();
    assertThat(readiness.isReady(true)).isFalse();

    configure("p.resource=*.a.io");

    assertThat(readiness.isReady(false)).isFalse();
    assertThat(readiness.isReady(true)).isTrue();
    get("/apis").then().body("groups.name", contains("a.io"));
  }

  @Test
  void aWildcardTakesOverFromANameEvenBeforeDiscoveryAnswers() {
    configure("p.resource=certs.a.io");
    caches.feed("p").sync();

    configure("p.resource=*.a.io");

    get("/apis/a.io/v1/certs").then().statusCode(200);
    assertThat(caches.successor().store()).hasToString("p/certs.a.io");
  }

  @Test
  void aNameThatTurnsOutNotToMeanAMemberDoesNotStayBehindItsFence() {
    configure("p.resource=*.a.io");
    discover(CERTS);
    Feed member = caches.feed("p/certs.a.io").sync();

    configure("p.resource=*.a.io;q.resource=certs");
    assertThat(caches.catalog().edition().membership().isInDoubt("a.io")).isTrue();
    discover("certs.v1.", CERTS);

    assertThat(caches.feed("p/certs.a.io").store()).isEqualTo(member.store());
    assertThat(caches.feed("q").store().fence().holdsBack(member.put("a", "{}"))).isFalse();
  }

  @Test
  void aGroupThatDoesNotAnswerIsNoTroubleOnceItIsExcluded() {
    configure("p.resource=*.*.io");
    roster.discovered(new ApiResources(served(CERTS), Set.of("down.io"), false));
    apply();
    assertThat(caches.catalog().edition().membership().isAnyInDoubt()).isTrue();

    configure("p.resource=*.*.io;p.exclude=*.down.io");
    assertThat(caches.catalog().edition().membership().isAnyInDoubt()).isFalse();
    assertThat(failure(403, get("/apis/down.io/v1/hats"))).contains("skim.resources.p.exclude");
  }

  @Test
  void whatMatchesNothingIsNamedOnceDiscoveryHasAnswered() {
    configure(
        "p.resource=*.a.io,*.*.a.io;p.exclude=cert5;q.resource=*.b.io;r.resource=*.c.io;r.optional=true");
    assertThat(caches.catalog().edition().membership().troubles()).isEmpty();

    discover(CERTS, "hats.v1.x.b.io");

    assertThat(caches.catalog().edition().membership().troubles())
        .containsExactly(
            "skim.resources.p.exclude: the wildcards cover no cert5",
            "skim.resources.q.resource: the cluster does not serve anything in *.b.io (*.*.b.io is the groups below it)");
  }

  @Test
  void noDoubtOutlastsTheLastWildcard() {
    configure("p.resource=*.a.io");
    roster.discovered(new ApiResources(List.of(), Set.of("a.io"), false));

    configure("p.resource=nodes");

    assertThat(caches.catalog().edition().membership().troubles()).isEmpty();
  }

  @Test
  void aPathIsATypoOnlyIfNoMemberHasItAndIsReportedOnce() {
    configure("p.resource=*.a.io;p.keep=spec.size,spec.sise");
    discover(CERTS, ISSUERS);
    caches.feed("p/certs.a.io").sync().put("a", "{}");
    assertThat(typos()).isEmpty();

    caches.feed("p/issuers.a.io").sync().put("b", "{'spec': {'size': 1}}");

    assertThat(typos()).containsExactly("spec.sise");
  }

  private Stream<String> typos() {
    return caches.catalog().resources().stream()
        .flatMap(resource -> Typos.of(resource, caches.catalog()).stream())
        .map(typo -> typo.path().toString());
  }

  private void configure(String lines) {
    Settings settings = Variables.ofEntries(Path.of("src"), lines);
    roster.configure(
        settings.entries(), settings.skim().limits().resources(), caches.catalog().resources());
    apply();
  }

  private void discover(String... resources) {
    roster.discovered(new ApiResources(served(resources), Set.of(), false));
    apply();
  }

  private void apply() {
    readiness.change(
        wasReady -> {
          Roster.Choice choice = roster.choose(caches.catalog().resources(), !wasReady);
          caches.manager().reconcile(choice.specs(), choice.membership(), !wasReady);
        });
  }

  private static List<ApiResource> served(String... resources) {
    return Stream.of(resources).map(WildcardsTest::type).map(ApiResource::of).toList();
  }

  private static ResourceType type(String resource) {
    String[] parts = resource.split("\\.", 3);
    return new ResourceType(
        parts[2], parts[1], parts[0], "", "", "", true, List.of(), List.of(), List.of());
  }
}
