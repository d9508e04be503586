package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static dev.kubeskim.api.Api.streaming;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Contact;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.testbed.Reply;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One of a resource's namespaces fails alone. */
@QuarkusTest
class OptionalNamespacesTest {
  private static final String FORBIDDEN = "list: forbidden";

  @Inject Caches caches;
  private Feed tenants;
  private CachedResource resource;

  @BeforeEach
  void syncAllButWest() {
    tenants = caches.onlyUnsynced("tenants").discover();
    resource = tenants.store("east").resource();
    tenants.sync("east");
    tenants.put("east/a", "{}");
    tenants.put("east/b", "{}");
  }

  private void forbid(String namespace) {
    tenants.store(namespace).drop(SyncState.FAILED, FORBIDDEN);
  }

  @Test
  void aNamespaceIsWaitedForUntilItHasFailedForCertain() {
    tenants.store("west").sync().fail(SyncState.SYNCING, "list: 500");
    assertThat(resource.isReady(true)).isFalse();
    failure(503, get(tenants.path()));

    tenants.store("west").sync().contact(Contact.OUT_OF_REACH);

    assertThat(resource.isReady(true)).isTrue();
    assertThat(names(get(tenants.path()))).containsExactly("a", "b");
  }

  @Test
  void aListGoesOnWithoutItAndSaysSo() {
    forbid("west");

    Response list = get(tenants.path());

    assertThat(names(list)).containsExactly("a", "b");
    assertThat(list.header("Skim-Scope")).isEqualTo("namespaces=east");
    assertThat(list.header("Warning")).contains("namespace west is left out", FORBIDDEN);
    assertThat(failure(503, get(tenants.path("west")))).contains(FORBIDDEN);
    assertThat(get(tenants.path("east")).header("Warning")).isNull();
    assertThat(resource.status().toString()).startsWith("synced: namespace west is left out");
  }

  @Test
  void withNoNamespaceLeftAListFailsAndIsNotEmpty() {
    List.of("east", "west").forEach(this::forbid);

    assertThat(failure(503, get(tenants.path()))).contains(FORBIDDEN);
    assertThat(resource.isReady(true)).isFalse();
  }

  @Test
  void withoutTheSettingOneNamespaceFailsTheList() {
    Feed scoped = caches.only("scoped");
    scoped.store("west").drop(SyncState.FAILED, FORBIDDEN);

    assertThat(failure(503, get(scoped.path()))).contains(FORBIDDEN);
  }

  @Test
  void aHeldRequestIsAnsweredWhenANamespaceComesBack() {
    forbid("west");
    String etag = get(tenants.path()).header("ETag");
    CompletableFuture<Reply> held =
        streaming().withHeader("If-None-Match", etag).getAsync(tenants.path() + "?waitSeconds=600");
    tenants.awaitHeldRequest();

    tenants.sync("west");

    assertThat(held.join().expect(304).header("Skim-Scope")).isEqualTo("namespaces=east%2Cwest");
  }

  @Test
  void aHeldRequestGetsTheRestWhenANamespaceGoes() {
    tenants.sync("west");
    tenants.put("west/c", "{}");
    String etag = get(tenants.path()).header("ETag");
    CompletableFuture<Reply> held =
        streaming().withHeader("If-None-Match", etag).getAsync(tenants.path() + "?waitSeconds=600");
    tenants.awaitHeldRequest();

    forbid("west");

    assertThat(held.join().names()).containsExactly("a", "b");
    assertThat(held.join().header("Warning")).contains("namespace west is left out");
  }

  @Test
  void pagesDoNotMixTwoSetsOfNamespaces() {
    forbid("west");
    String next =
        "limit=1&continue="
            + body(get(tenants.path(), "limit=1")).at("/metadata/continue").asText();
    assertThat(names(get(tenants.path(), next))).containsExactly("b");

    tenants.sync("west");

    assertThat(failure(410, get(tenants.path(), next))).contains("optional namespace");
  }
}
