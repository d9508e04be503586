package dev.kubeskim.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.kubeskim.config.Variables;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.upstream.ClusterDiscovery.Reply;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterDiscoveryTest {
  private static final String AGGREGATED =
      """
      {'kind':'APIGroupDiscoveryList','items':[
       {'metadata':{'name':'other.org'},'versions':[{'version':'v1','freshness':'Stale',
         'resources':[{'resource':'certs'},{'resource':'hats'}]}]},
       {'metadata':{'name':'a.io'},'versions':[
         {'version':'v2','resources':[{'resource':'certs','verbs':['list','watch']},{'resource':'../x'}]},
         {'version':'v1','resources':[{'resource':'certs','verbs':['list']}]}]},
       {'metadata':{'name':'down.io'},'versions':[{'version':'v1','freshness':'Stale'}]}]}
      """;

  private final Map<String, Reply> replies = new HashMap<>();
  private final List<String> asked = new ArrayList<>();
  private Runnable afterEachRequest = () -> {};
  private final ClusterDiscovery discovery =
      new ClusterDiscovery(
          new ClusterDiscovery.Source() {
            @Override
            public Reply get(String path, Map<String, String> headers) {
              Reply reply = replies.getOrDefault(path, new Reply(404, null, null, new byte[0]));
              boolean same = headers.getOrDefault("If-None-Match", "").equals(reply.etag());
              asked.add(path + (same ? " 304" : ""));
              afterEachRequest.run();
              return same ? new Reply(304, reply.etag(), null, new byte[0]) : reply;
            }

            @Override
            public void close() {}
          });

  @TempDir Path folder;

  @Test
  void aggregatedDiscoveryIsReadOnceAndThenCostsOne304() throws IOException {
    serve("/apis", 200, AGGREGATED);

    ApiResources served = read("p.resource=*.*.io");

    assertThat(describe(served)).containsExactly("certs.a.io v2 true", "certs.a.io v1 false");
    assertThat(served.unanswered()).containsExactly("down.io");
    assertThat(read("p.resource=*.*.io")).isEqualTo(served);
    assertThat(asked).containsExactly("/readyz", "/apis", "/apis 304");
    assertThat(read("p.resource=*.other.org").resources()).hasSize(2);
  }

  @Test
  void whatElseANameWithoutAGroupMayMeanIsReadToo() throws IOException {
    serve("/apis", 200, AGGREGATED);
    serve("/api/v1", 200, "{'resources':[{'name':'pods'},{'name':'certs'}]}");

    assertThat(read("p.resource=*.a.io;q.resource=certs").resources())
        .map(resource -> resource.qualifiedName())
        .containsExactly("certs", "certs.other.org", "certs.a.io", "certs.a.io");
  }

  @Test
  void anOlderServerIsAskedForEachVersionOfTheCoveredGroupsAlone() throws IOException {
    serve(
        "/apis",
        200,
        """
        {'kind':'APIGroupList','groups':[
         {'name':'other.org','versions':[{'version':'v1'}]},
         {'name':'a.io','versions':[{'version':'v1'},{'version':'v2'}],'preferredVersion':{'version':'v2'}},
         {'name':'down.io','versions':[{'version':'v1'}]}]}
        """);
    String list =
        "{'kind':'APIResourceList','resources':[{'name':'certs','verbs':['list','watch']},{'name':'certs/status'}]}";
    serve("/apis/a.io/v1", 200, list);
    serve("/apis/a.io/v2", 200, list);
    serve("/apis/down.io/v1", 503, "{}");

    ApiResources served = read("p.resource=*.*.io;q.resource=pods");

    assertThat(describe(served)).containsExactly("certs.a.io v2 true", "certs.a.io v1 true");
    assertThat(served.unanswered()).containsExactly("down.io");
    assertThat(asked).noneMatch(path -> path.contains("other.org") || path.equals("/api/v1"));
  }

  @ParameterizedTest
  @CsvSource({"[-]poststarthook/crd-informer-synced failed,false", "[-]etcd failed,true"})
  void whatAStartingApiserverSaysIsIncompleteAndIsNotRemembered(String check, boolean complete)
      throws IOException {
    serve("/apis", 200, AGGREGATED);
    serve("/readyz", 500, "[+]ping ok\n" + check);
    assertThat(read("p.resource=*.a.io").isCompleteFor("a.io")).isEqualTo(complete);

    serve("/readyz", 200, "ok");
    assertThat(read("p.resource=*.a.io").isCompleteFor("a.io")).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"404,{},answered 404", "503,{},answered 503", "200,<html>,not an apiserver's"})
  void aFailureIsNeverAnEmptyCluster(int code, String body, String message) {
    serve("/apis", code, body);

    assertThatIOException()
        .isThrownBy(() -> read("p.resource=*.a.io"))
        .withMessageContaining(message);
  }

  @Test
  void aRefusalCostsOneRequestAndTheETagOutlastsIt() throws IOException {
    serve("/apis", 200, AGGREGATED);
    read("p.resource=*.a.io");
    asked.clear();

    serve("/apis", 429, "{}");
    assertThatIOException().isThrownBy(() -> read("p.resource=*.a.io"));
    assertThat(discovery.retryAfter()).hasSeconds(7);
    serve("/apis", 200, AGGREGATED);
    read("p.resource=*.a.io");

    assertThat(asked).containsExactly("/apis", "/apis 304");
  }

  @Test
  void anApiserverThatHadNotLoadedItsRolesIsAskedAgainWhetherItIsStarting() throws IOException {
    serve("/apis", 200, AGGREGATED);
    serve("/readyz", 403, "{}");
    assertThat(read("p.resource=*.other.org").starting()).isFalse();

    afterEachRequest = () -> serve("/readyz", 500, "[-]poststarthook/crd-informer-synced failed");

    assertThat(read("p.resource=*.a.io").starting()).isTrue();
  }

  private void serve(String path, int code, String body) {
    replies.put(
        path,
        new Reply(
            code,
            "E" + body.hashCode(),
            code == 429 ? "7" : null,
            body.replace('\'', '"').getBytes(UTF_8)));
  }

  private ApiResources read(String lines) throws IOException {
    return discovery.read(Variables.ofEntries(folder, lines).entries());
  }

  private static List<String> describe(ApiResources served) {
    return served.resources().stream()
        .map(each -> each.qualifiedName() + " " + each.version() + " " + each.watchable())
        .toList();
  }
}
