package dev.kubeskim.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cli.RuleTargets.GroupResource;
import dev.kubeskim.meta.ResourceName;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code rbac} makes of a name when no cluster tells it. */
class RuleTargetsTest {
  private final List<String> notes = new ArrayList<>();

  @ParameterizedTest
  @CsvSource({
    "pods,                       '',                pods,",
    "pods.,                      '',                pods,",
    "pods.v1,                    '',                pods,",
    "Pods.v1.,                   '',                pods,",
    "events.events.k8s.io,       events.k8s.io,     events,",
    "deployments.v1.apps,        apps,              deployments,",
    "releases.fleet.example.com, fleet.example.com, releases,",
    "kilns.v2.works.example,     works.example,     kilns, kilns.VERSION.v2.works.example",
    "kilns.v1.v2.works.example,  v2.works.example,  kilns, only a cluster can tell",
    "kiln.works.example,         works.example,     kiln,  for the plural",
    "storageclasses.storage,     storage,           storageclasses, for the whole group"
  })
  void conventionDecidesAndADoubtIsSaid(String name, String group, String plural, String doubt) {
    assertThat(new RuleTargets(null, notes::add).of(spec(name)))
        .isEqualTo(new GroupResource(group, plural));
    if (doubt == null) {
      assertThat(notes).isEmpty();
    } else {
      assertThat(notes).singleElement().asString().contains("skim.resources.it.resource", doubt);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"deployments", "cm", "kilns.v2."})
  void aNameWithNoGroupIsRefused(String name) {
    assertThatThrownBy(() -> new RuleTargets(null, notes::add).of(spec(name)))
        .hasMessageContaining("PLURAL.GROUP");
  }

  @Test
  void aClusterThatLacksTheResourceIsMentioned() {
    assertThat(new RuleTargets(spec -> null, notes::add).of(spec("kilns.works.example")))
        .isEqualTo(new GroupResource("works.example", "kilns"));
    assertThat(notes).singleElement().asString().contains("does not serve kilns.works.example");
  }

  @Test
  void aClusterThatFailsIsNotAskedAgain() {
    RuleTargets targets =
        new RuleTargets(
            spec -> {
              throw new IOException("no answer in time");
            },
            notes::add);

    assertThat(targets.of(spec("kilns.works.example")).group()).isEqualTo("works.example");
    assertThat(targets.of(spec("jobs.batch")).group()).isEqualTo("batch");
    assertThat(notes).singleElement().asString().contains("no answer in time");
  }

  private static ResourceSpec spec(String resource) {
    return new ResourceSpec(
        "it",
        "it",
        ResourceName.parse(resource),
        List.of(),
        false,
        "",
        "",
        "",
        new Retention(List.of(), List.of(), true),
        List.of(),
        false,
        false,
        null,
        1L,
        Duration.ofSeconds(30));
  }
}
