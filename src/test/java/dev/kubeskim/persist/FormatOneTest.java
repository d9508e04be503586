package dev.kubeskim.persist;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.Census;
import dev.kubeskim.cache.Removal;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Pem;
import dev.kubeskim.kubeconfig.Url;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.ResourceType.PrinterColumn;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Users have files like {@code version-1.snapshot}. It never changes, and every release opens it.
 */
class FormatOneTest {
  @Test
  void opensWhole(@TempDir Path home) throws IOException {
    Machine machine = new Machine(home);
    Url server = Url.parse("https://cluster.example:6443");
    Pem authority = new Pem("authority", null, "certificate\n");
    machine.origin =
        Origin.of(
            new Cluster(
                server, "api.example", false, authority, "", null, false, JsonValue.MISSING),
            null);
    machine.wall = Instant.parse("2026-01-01T00:01:00Z");
    try (InputStream fixture = getClass().getResourceAsStream("version-1.snapshot")) {
      machine.folder.replace(
          machine.path.resolve("it@shop.snapshot"),
          file -> fixture.transferTo(Channels.newOutputStream(file)));
    }

    Machine.Service service =
        machine.start(
            "namespaces=shop",
            "label-selector=env=prod",
            "field-selector=metadata.name!=x",
            "keep=status.typo,spec",
            "drop=spec.secret");

    View view = service.store.view();
    assertThat(service.objects())
        .map(object -> object.receivedSize() + " " + new String(object.json(), UTF_8))
        .containsExactly(
            """
            900 {"apiVersion":"example.com/v1","kind":"Widget","metadata":{"labels":{"env":"prod"},\
            "name":"a","namespace":"shop","resourceVersion":"4001"},"spec":{"size":1}}""",
            """
            1100 {"apiVersion":"example.com/v1","kind":"Widget","metadata":{"labels":{"env":"prod"},\
            "name":"b","namespace":"shop","resourceVersion":"4002"},"spec":{"note":"é\\n"}}""");
    assertThat(view.snapshot().get("shop", "b").label("env")).isEqualTo("prod");
    assertThat(view.version()).isEqualTo(4711);
    assertThat(view.lastRemoval()).isEqualTo(new Removal(new ObjectKey("shop", "gone"), 4700));
    assertThat(service.store.census()).isEqualTo(new Census(4600, 5));
    assertThat(view.log().lostUpTo()).isEqualTo(3000);
    assertThat(service.staleness()).hasSeconds(67);
    assertThat(service.catalog.serverVersion()).hasToString("{\"major\":\"1\",\"minor\":\"34\"}");
    assertThat(service.resource.unmatchedPaths())
        .map(unmatched -> unmatched.path().toString())
        .containsExactly("status.typo");
    assertThat(view.type())
        .isEqualTo(service.resource.type())
        .isEqualTo(
            new ResourceType(
                "example.com",
                "v1",
                "widgets",
                "widget",
                "Widget",
                "WidgetList",
                true,
                List.of("wd"),
                List.of("all"),
                List.of(
                    new PrinterColumn("Size", "integer", "int32", "How large", 1, ".spec.size"))));
  }
}
