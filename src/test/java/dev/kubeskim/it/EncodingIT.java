package dev.kubeskim.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.RawReply;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Indentation and compression change the bytes of an answer, and never its content. */
class EncodingIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static Crd widgets;
  private static String small;
  private static String large;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    widgets = cluster.crd().install();
    small = cluster.namespace();
    large = cluster.namespace();
    widgets.create(
        small,
        "a",
        "{'spec': {'empty': {}, 'none': [], 'list': [1, [null], {'a': true}], 'text': 'é {\\\"a\\\": [1,2]} \\\\'}}");
    widgets.createMany(
        large, 40, i -> Map.of("spec", Map.of("text", ("größe 🚀 " + i).repeat(2_000))));
    skim = Skim.on(cluster).resource("widgets", widgets, "strip-bookkeeping=false").start();
  }

  @Test
  void prettyIndentsAsTheApiserverDoes() {
    String path = widgets.path(small, "a");

    assertThat(skim.api().get(path, "pretty", "true").ok().text().strip())
        .isEqualTo(cluster.admin().get(path, "pretty", "true").text().strip());
    assertThat(skim.api().get(path).ok().text().strip()).hasLineCount(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          gzip                | false | gzip
          gzip                | true  | gzip
          br, GZIP;q=0.5      | false | gzip
          identity            | true  |
          deflate             | false |
          gzip;q=0, identity  | false |
          """)
  void aLargeListIsCompressedForThoseWhoAcceptIt(String accepted, boolean pretty, String encoding) {
    Reply plain = skim.api().get(widgets.path(large));
    Reply reply =
        skim.api()
            .withHeader("Accept-Encoding", accepted)
            .get(widgets.path(large), "pretty", "" + pretty);

    assertThat(plain.header("Content-Encoding")).isNull();
    assertThat(reply.header("Content-Encoding")).isEqualTo(encoding);
    assertThat(reply.header("Vary")).contains("Accept-Encoding");
    assertThat(reply.bytes().length < plain.bytes().length / 10).isEqualTo(encoding != null);
    assertThat(reply.text().lines().count() > 1).isEqualTo(pretty);
    assertThat(reply.items()).isEqualTo(cluster.admin().get(widgets.path(large)).items());
  }

  @Test
  void aCompressedListFollowsWritesElsewhereAndWritesThatChangeOnlyAVersion() {
    String namespace = cluster.namespace();
    widgets.createMany(namespace, 2, i -> Map.of("spec", Map.of("text", "x".repeat(100_000))));
    Runnable check =
        () ->
            skim.eventually(
                () -> {
                  Reply gzipped =
                      skim.api().withHeader("Accept-Encoding", "gzip").get(widgets.path(namespace));
                  assertThat(gzipped.header("Content-Encoding")).isEqualTo("gzip");
                  assertThat(gzipped.text())
                      .isEqualTo(skim.api().get(widgets.path(namespace)).text());
                  assertThat(gzipped.items())
                      .isEqualTo(cluster.admin().get(widgets.path(namespace)).items());
                });
    check.run();

    widgets.create(cluster.namespace(), "elsewhere");
    check.run();

    for (String labels : List.of("{'there': 'now'}", "null")) {
      widgets.patch(namespace, "object-00000", "{'metadata': {'labels': " + labels + "}}");
    }
    check.run();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void longListsComeInLongerChunksExceptAConnectionsFirstAndLast() throws IOException {
    String request = Crowd.get(widgets.path(large));
    try (Socket client = Pipeline.open(skim.api(), request)) {
      RawReply first = RawReply.first(client);
      client.getOutputStream().write(request.getBytes(UTF_8));
      RawReply second = RawReply.first(client);
      client
          .getOutputStream()
          .write(Crowd.get(widgets.path(large), "Connection: close").getBytes(UTF_8));
      RawReply last = RawReply.first(client);

      assertThat(first.longestChunk()).isBetween(30 << 10, 32 << 10);
      assertThat(last.longestChunk()).isBetween(30 << 10, 32 << 10);
      assertThat(second.longestChunk()).isBetween(126 << 10, 128 << 10);
      // The list's version follows writes to other resources.
      assertThat(second.text()).endsWith(first.text().substring(first.text().indexOf("\"items\"")));
    }
  }

  @Test
  void aSmallListIsNotCompressed() {
    assertThat(
            skim.api()
                .withHeader("Accept-Encoding", "gzip")
                .get(widgets.path(small))
                .ok()
                .header("Content-Encoding"))
        .isNull();
  }

  /** The rows of docs/clients.md on media types. */
  @ParameterizedTest
  @ValueSource(strings = {"application/yaml", "application/json;as=Table;v=v1beta1;g=meta.k8s.io"})
  void refusesFormsThatOnlyTheApiserverHas(String accept) {
    cluster.admin().withHeader("Accept", accept).get(widgets.path(small)).ok();
    skim.api().withHeader("Accept", accept).get(widgets.path(small)).failure(406);
  }
}
