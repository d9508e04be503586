package dev.kubeskim.forward;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.ChainHeader;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.fleet.FleetStatus;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.request.ApiRequest;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An outcome is {@code cache}, {@code document}, the reason for forwarding, or a refusal's code.
 */
class DispatcherTest {
  @TempDir Path folder;

  private FleetStatus fleet;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          GET ~                                         | cache    | cache       | cache
          GET ~/missing                                 | cache    | cache       | cache
          GET ~?watch=true                              | cache    | cache       | cache
          GET /api/v1/pods                              | cache    | uncached    | uncached
          GET /api/v1/pods?limit=-1&watch=yes           | 400      | uncached    | uncached
          GET /apis/example.com/v2/widgets              | cache    | uncached    | uncached
          GET ~/one/status                              | cache    | subresource | subresource
          GET /api/v1/namespaces/a/pods/b/log?follow=1  | cache    | subresource | subresource
          GET ~?resourceVersion=10&resourceVersionMatch=Exact | cache | cache    | cache
          GET ~?resourceVersion=9&resourceVersionMatch=Exact  | cache | query    | query
          GET ~?continue=eyJ2IjoxfQ                     | cache    | query       | query
          GET ~?fieldSelector=metadata.managedFields.a=b | cache   | query       | query
          GET ~?fieldSelector=status.phas!=Running      | cache    | cache       | query
          GET ~?fieldSelector=status.phas=              | cache    | cache       | query
          GET ~?fieldSelector=a=b,metadata.name!=c      | cache    | cache       | cache
          GET ~?limit=-1                                | 400      | query       | query
          GET ~?limit=-1&fields=spec                    | 400      | 400         | 400
          GET /api/v1/pods?fields=spec                  | cache    | 400         | 400
          GET /api/v1/pods?maxStalenessSeconds=60       | cache    | 400         | 400
          GET ~/one/status?waitSeconds=5                | cache    | 400         | 400
          GET /api/v1/pods?count=true                   | cache    | 400         | 400
          GET /api/v1/pods?groupBy=spec.nodeName        | cache    | 400         | 400
          GET /api/v1/pods?allowedOnly=true             | cache    | 400         | 400
          GET /skim/v1/objects?resources=pods           | cache    | cache       | cache
          GET /skim/v2/objects                          | document | document    | document
          GET /apis                                     | document | forwarded document | forwarded document
          GET /openapi/v3                               | document | forwarded document | forwarded document
          GET /openapi.yaml                             | document | document    | document
          GET /q/metrics                                | document | document    | document
          POST ~                                        | 405      | 405         | write
          PUT ~/one                                     | 405      | 405         | write
          DELETE ~                                      | 405      | 405         | write
          PATCH ~/one?fields=spec                       | 405      | 405         | 400
          OPTIONS ~                                     | 405      | 405         | 405
          CONNECT ~                                     | 405      | 405         | 405
          PUT /debug/flags/v                            | 405      | 405         | 405
          POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews | 405 | write | write
          POST /apis/authorization.k8s.io/v1/selfsubjectrulesreviews  | 405 | write | write
          POST /apis/authentication.k8s.io/v1/selfsubjectreviews      | 405 | write | write
          POST /apis/authorization.k8s.io/v1/subjectaccessreviews     | 405 | 405   | write
          POST /apis/example.com/v1/selfsubjectreviews                | 405 | 405   | write
          POST /apis/authentication.k8s.io/v1/namespaces//selfsubjectreviews/x | 405 | 405 | write
          GET /api/v1/namespaces/a/pods/b/exec          | cache    | 403         | 403
          POST /api/v1/namespaces/a/pods/b/attach       | 405      | 403         | 403
          GET /api/v1/namespaces/a/pods/b%2Fportforward | 400      | 403         | 403
          GET /api/v1/namespaces/a/pods/b//%70roxy/x    | 400      | 403         | 403
          GET /api/v1/nodes/a/proxy/logs                | cache    | 403         | 403
          GET /api/v1/proxy/nodes/a                     | cache    | 403         | 403
          GET /api/v1/namespaces/proxy/pods/exec        | cache    | uncached    | uncached
          GET ~/one/../../../b/widgets                  | 400      | 400         | 400
          GET ~/%2e%2e                                  | 400      | 400         | 400
          GET ~/%252e%252e                              | 400      | 400         | 400
          """)
  void eachModeForwardsWhatItNames(String request, String none, String reads, String all) {
    assertThat(
            Stream.of("none", "reads", "all")
                .map(mode -> outcome(caches("skim.forward=" + mode).synced(), request)))
        .containsExactly(none, reads, all);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          w.label-selector=tier in (a,b) | GET ~                                    | scope
          w.label-selector=tier in (a,b) | GET ~?labelSelector=tier=a,app           | cache
          w.label-selector=tier in (a,b) | GET ~?labelSelector=tier                 | scope
          w.label-selector=tier in (a,b) | GET ~?watch=1&labelSelector=tier=c       | scope
          w.label-selector=tier in (a,b) | GET ~/held                               | cache
          w.label-selector=tier in (a,b) | GET ~/missing                            | scope
          w.label-selector=tier in (a,b) | GET ~/missing?labelSelector=tier=a       | scope
          w.label-selector=tier in (a,b) | GET ~?fieldSelector=metadata.name=held   | scope
          w.label-selector=tier in (a,b) | GET ~?sortBy=spec.size                   | cache
          w.label-selector=tier in (a,b) | GET ~?fieldSelector=spec.size>1          | cache
          w.field-selector=spec.node=x   | GET ~?fieldSelector=spec.node==x,a=b     | cache
          w.field-selector=spec.node=x   | GET ~?fieldSelector=spec.node!=x         | scope
          w.namespaces=a,b               | GET ~/missing                            | cache
          w.namespaces=a,b               | GET /apis/example.com/v1/widgets         | scope
          w.namespaces=a,b               | GET /apis/example.com/v1/widgets?watch=1 | scope
          w.namespaces=a,b               | GET /apis/example.com/v1/widgets?fieldSelector=metadata.namespace=b | cache
          w.namespaces=a,b               | GET /apis/example.com/v1/namespaces/c/widgets/held | scope
          w.namespace-selector=team      | GET /apis/example.com/v1/widgets         | scope
          """)
  void aPartialCacheAnswersOnlyWhatLiesInsideIt(String setting, String request, String expected) {
    Caches caches = caches("skim.forward=reads;" + setting).synced();
    caches.arrives(caches.written("held", "{}"));

    assertThat(outcome(caches, request)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          labelSelector=tier%3Da | GET ~                          | scope
          labelSelector=tier%3Da | GET ~?labelSelector=tier=a     | cache
          namespaces=a           | GET ~                          | cache
          namespaces=b           | GET ~                          | scope
          namespaceSelector=team | GET ~                          | scope
          namespaceSelector=team | GET ~/held                     | cache
          ofALaterRelease=x      | GET ~                          | scope
          """)
  void anUpstreamsScopeCountsAsOurOwn(String scope, String request, String expected) {
    Caches caches = caches("skim.forward=reads").synced(UpstreamShape.untold("", scope));
    caches.arrives(caches.written("held", "{}"));

    assertThat(outcome(caches, request)).isEqualTo(expected);
  }

  @Test
  void anObjectThatLeavesAfterTheDecisionIsNotCalledMissing() {
    Caches caches = caches("skim.forward=reads;w.label-selector=tier").synced();
    caches.arrives(caches.written("held", "{}"));
    var get = (ApiRequest.Read) Caches.request("GET ~/held", null);
    Store store = caches.resource.storeOf("a");
    assertThat(Dispatcher.wouldBePartial(get, List.of(store.view()))).isFalse();

    caches.leaves("held");

    assertThat(Dispatcher.wouldBePartial(get, List.of(store.view()))).isTrue();
  }

  @Test
  void aCacheThatIsSyncingOrHasFailedKeepsItsCrowdFromTheApiserver() {
    assertThat(outcome(caches("skim.forward=reads;w.label-selector=a").dropped(), "GET ~/one"))
        .isEqualTo("cache");
    Caches caches = caches("skim.forward=reads");
    assertThat(outcome(caches, "GET ~")).isEqualTo("cache");
    assertThat(outcome(caches, "GET /api/v1/pods")).isEqualTo("uncached");

    Store store = caches.synced().resource.storeOf("a");
    store.drop(SyncState.FAILED, "no memory");
    assertThat(outcome(caches, "GET ~")).isEqualTo("cache");
    store.drop(SyncState.ABSENT, "no CRD");
    assertThat(outcome(caches, "GET ~")).isEqualTo("uncached");
  }

  @Test
  void aFormThatNoCacheHasIsForwardedAndAChainedKubeSkimGetsOnlyWhatIsCached() {
    Dispatcher dispatcher = dispatcher(caches("skim.forward=all;w.label-selector=tier").synced());

    assertThat(
            outcome(
                dispatcher.route(
                    Caches.request("GET ~?labelSelector=tier", "application/yaml"), false)))
        .isEqualTo("query");
    assertThat(outcome(dispatcher.route(Caches.request("GET ~", null), true))).isEqualTo("cache");
    assertThat(outcome(dispatcher.route(Caches.request("GET /apis", null), true)))
        .isEqualTo("document");
  }

  @Test
  void aContinueTokenOfOursExpiresWhenItsListIsNoLongerCached() {
    String token =
        Base64.getUrlEncoder().encodeToString(("0".repeat(32) + "a/one").getBytes(UTF_8));

    assertThat(
            outcome(
                caches("skim.forward=reads;w.label-selector=tier").synced(),
                "GET ~?continue=" + token))
        .isEqualTo("410");
  }

  @ParameterizedTest
  @CsvSource({
    "reads, GET ~/one, denied",
    "reads, GET ~/one?fields=spec, 403",
    "reads, GET /api/v1/nodes/a/proxy, 403",
    "all, PUT ~/one, 403",
    "none, GET ~/one, 403"
  })
  void onlyAPlainReadIsForwardedAfterADenial(String mode, String request, String expected) {
    Route route =
        dispatcher(caches("skim.forward=" + mode).synced())
            .denied(Caches.request(request, null), false, StatusException.forbidden("no"));

    assertThat(outcome(route)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          w.strip-bookkeeping=true                                      | write | write
          w.strip-bookkeeping=false                                     | write | write
          w.keep=spec                                                   | 405   | 405
          w.drop=status                                                 | 405   | 405
          w.drop=metadata.annotations                                   | 405   | 405
          w.drop=metadata.managedFields;w.strip-bookkeeping=false       | write | write
          w.drop=metadata.managedFields.fieldsV1                        | write | write
          w.drop=metadata.managedFields.fieldsV1;w.strip-bookkeeping=false | 405 | 405
          w.label-selector=tier;w.skip-unchanged=true                   | write | write
          """)
  void aWriteIsRefusedWhereItCouldEraseWhatWasTrimmed(String settings, String put, String patch) {
    Caches caches = caches("skim.forward=all;" + settings).synced();

    for (String path :
        List.of(
            "~/one",
            "~/one/status",
            "~/one/finalize",
            "~/one//scale",
            "/apis/example.com/v2/namespaces/z/widgets/one",
            "/apis/example.com/v1//namespaces/a/widgets/one")) {
      assertThat(outcome(caches, "PUT " + path)).as(path).isEqualTo(put);
      assertThat(outcome(caches, "PATCH " + path)).as(path).isEqualTo(patch);
    }
    for (String safe :
        List.of("PUT ~/one/scale", "POST ~", "DELETE ~/one", "PUT /apis/other.io/v1/widgets/one")) {
      assertThat(outcome(caches, safe)).as(safe).isEqualTo("write");
    }
  }

  @ParameterizedTest
  @CsvSource({"'', write, write", "bookkeeping, 405, write", "keep, 405, 405"})
  void anUpstreamsTrimmingGuardsToo(String trimmed, String put, String patch) {
    Caches caches = caches("skim.forward=all;skim.upstream=http://127.0.0.1:1");
    assertThat(outcome(caches, "PATCH ~/one")).isEqualTo("503");

    caches.synced(UpstreamShape.untold(trimmed, ""));

    assertThat(outcome(caches, "PUT ~/one")).isEqualTo(put);
    assertThat(outcome(caches, "PATCH ~/one")).isEqualTo(patch);
  }

  @Test
  void anUpstreamThatForwardsWritesTellsThatItStripsOnlyManagedFields() {
    UpstreamShape above = caches("skim.forward=all").resource.shape().asUpstream();
    var told = ChainHeader.parse(above.trimmed(), "", new ChainHeader(above, 1, 1).encode());

    assertThat(above.trimmed()).isEqualTo("bookkeeping");
    assertThat(above.digest()).isNotEqualTo(caches("skim.forward=reads").resource.shape().digest());
    assertThat(outcome(caches("skim.forward=all").synced(told.shape()), "PUT ~/one"))
        .isEqualTo("write");
  }

  @Test
  void beforeDiscoveryAWriteIsRefusedOnWhateverTheCacheMayTurnOutToBe() {
    Caches byPlural = caches("skim.forward=all;w.keep=spec");
    Caches byShortName = caches("skim.forward=all;w.keep=spec;w.resource=wd.example.com");

    assertThat(outcome(byPlural, "PUT ~/one")).isEqualTo("405");
    assertThat(outcome(byShortName, "PUT ~/one")).isEqualTo("503");
    assertThat(outcome(byShortName, "PUT /api/v1/nodes/one")).isEqualTo("write");
  }

  @Test
  void aWriteIsRefusedWhileAnotherReplicaTrimsOrMay() {
    Caches caches = caches("skim.forward=all").synced();
    var hazards = Map.of("widgets.example.com", Set.of(Verb.UPDATE), "nodes", Set.of(Verb.PATCH));

    fleet = new FleetStatus(2, List.of(), "", hazards, Set.of());
    assertThat(outcome(caches, "PUT ~/one")).isEqualTo("503");
    assertThat(outcome(caches, "PATCH ~/one")).isEqualTo("write");
    assertThat(outcome(caches, "PATCH /api/v1/nodes/one")).isEqualTo("503");

    fleet = new FleetStatus(2, List.of(), "403", Map.of(), Set.of());
    assertThat(outcome(caches, "PATCH ~/one")).isEqualTo("503");
    assertThat(outcome(caches, "PATCH /api/v1/nodes/one")).isEqualTo("write");

    fleet = new FleetStatus(0, List.of(), "403", Map.of(), Set.of());
    assertThat(outcome(caches, "PATCH /api/v1/nodes/one")).isEqualTo("503");
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "all"})
  void aTrimmedObjectIsNotServedWhileAnotherReplicaWouldWriteItBack(String mode) {
    Caches caches = caches("w.keep=spec;skim.forward=" + mode).synced();
    var known = Map.of("widgets.example.com", Set.of(Verb.UPDATE, Verb.PATCH));

    fleet = new FleetStatus(3, List.of(), "", Map.of(), Set.of(known, Map.of()));
    assertThat(outcome(caches, "GET ~")).isEqualTo("503");
    assertThat(outcome(caches, "GET ~?sortBy=spec.size")).isEqualTo("503");
    assertThat(outcome(caches, "GET /skim/v1/objects?resources=widgets")).isEqualTo("503");

    fleet = new FleetStatus(3, List.of(), "", Map.of(), Set.of(known));
    assertThat(outcome(caches, "GET ~")).isEqualTo("cache");
  }

  @Test
  void aNamespaceThatHasYetToFindTheCrdIsForwardedAlone() {
    Caches caches = caches("skim.forward=reads;w.namespaces=a,b").synced();
    caches.resource.storeOf("b").drop(SyncState.ABSENT, "no CRD");

    assertThat(outcome(caches, "GET ~/one")).isEqualTo("cache");
    assertThat(outcome(caches, "GET /apis/example.com/v1/namespaces/b/widgets/one"))
        .isEqualTo("uncached");
  }

  private Caches caches(String settings) {
    return new Caches(folder, settings);
  }

  private Dispatcher dispatcher(Caches caches) {
    boolean hasUpstream = caches.settings.skim().upstream().isPresent();
    return new Dispatcher(
        caches.settings.skim().forward(),
        caches.catalog,
        new WriteGuard(caches.catalog, hasUpstream, () -> fleet));
  }

  private String outcome(Caches caches, String request) {
    return outcome(dispatcher(caches).route(Caches.request(request, null), false));
  }

  private static String outcome(Route route) {
    if (route instanceof Route.Apiserver onward) {
      return (onward.reason() == Route.Reason.DOCUMENT ? "forwarded " : "") + onward.reason();
    } else if (route instanceof Route.Refusal refusal) {
      return Integer.toString(refusal.reason().code());
    }
    return route instanceof Route.Cache ? "cache" : "document";
  }
}
