package dev.kubeskim.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.config.Variables;
import dev.kubeskim.json.FieldPath;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a shape is after it has travelled down a chain in headers. */
class CacheShapeTest {
  @TempDir Path home;

  private CacheShape shape(String... settings) {
    Map<String, String> variables = new HashMap<>(Map.of("SKIM_RESOURCES_IT_RESOURCE", "pods"));
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      variables.put("SKIM_RESOURCES_IT_" + parts[0], parts[1]);
    }
    ResourceSpec spec = Variables.read(home, variables).resources().get(0);
    return CacheShape.of(spec, spec.namespaces());
  }

  private static List<UpstreamShape> told(CacheShape shape) {
    String header = new ChainHeader(shape.asUpstream(), 1, 2).encode();
    assertThat(header).matches("[ -~]{1,3072}");
    return List.of(ChainHeader.parse(shape.trimmed(), shape.scope(), header).shape());
  }

  private static FieldPath path(String text) {
    return FieldPath.parse(text);
  }

  @Test
  void noKindOfTrimmingIsNamedThatNoTierHas() {
    assertThat(shape().behind(told(shape())).trimmed()).isEqualTo("bookkeeping");
  }

  @Test
  void aPathMustGetThroughEveryTier() {
    CacheShape middle = shape("DROP=spec['größe']").behind(told(shape("KEEP=spec")));
    CacheShape last = shape("STRIP_BOOKKEEPING=false").behind(told(middle));

    assertThat(last.trimmed()).isEqualTo("bookkeeping,keep,drop");
    assertThat(last.hides(path("spec.size"))).isNull();
    assertThat(last.hides(path("status"))).endsWith("the upstream's keep");
    assertThat(last.hides(path("spec['größe']"))).endsWith("the upstream's drop");
  }

  @Test
  void theDigestTellsOfTheUpstreamsPathsAndNotOfTheirOrder() {
    long digest = shape().behind(told(shape("KEEP=a,b"))).digest();

    assertThat(shape().behind(told(shape("KEEP=b,a"))).digest()).isEqualTo(digest);
    assertThat(shape().behind(told(shape("KEEP=a"))).digest()).isNotEqualTo(digest);
  }

  @Test
  void selectorsAreJoinedAndOurOwnNamespacesStand() {
    CacheShape upstream = shape("NAMESPACES=a,b", "LABEL_SELECTOR=x=1", "FIELD_SELECTOR=f=1");

    assertThat(shape("NAMESPACES=a", "LABEL_SELECTOR=y").behind(told(upstream)).scope())
        .isEqualTo("namespaces=a&labelSelector=x%3D1%2Cy&fieldSelector=f%3D1");
  }

  @Test
  void anUpstreamThatTellsNoPathsIsTrustedOnlyWithWhatIsAlwaysKept() {
    String many =
        IntStream.range(0, 128)
            .mapToObj(i -> "spec.anotherRatherLongField" + i)
            .collect(Collectors.joining(",", "KEEP=", ""));
    for (List<UpstreamShape> upstream :
        List.of(List.of(UpstreamShape.untold("bookkeeping,drop", "")), told(shape(many)))) {
      CacheShape shape = shape().behind(upstream);

      assertThat(shape.hides(path("metadata.labels.app"))).isNull();
      assertThat(shape.hides(path("spec.anotherRatherLongField1")))
          .contains("does not tell its paths");
    }
    assertThat(shape().behind(List.of(UpstreamShape.untold("bookkeeping", ""))).hides(path("spec")))
        .isNull();
  }

  @Test
  void ourOwnPathsThatTheUpstreamLacksAreNamed() {
    CacheShape shape =
        shape("KEEP=spec,status.a", "INDEXES=spec.b").behind(told(shape("KEEP=spec.a")));

    assertThat(shape.unsupplied())
        .containsExactly(
            "skim.resources.it.keep: status.a is trimmed away by the upstream's keep",
            "skim.resources.it.indexes: spec.b is trimmed away by the upstream's keep");
  }
}
