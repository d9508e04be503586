package dev.kubeskim.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.meta.ResourceName;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MembersTest {
  private static final ApiResources SERVED =
      new ApiResources(
          List.of(
              resource("", "v1", "service", true, true),
              resource("a.io", "v2", "cert", true, true),
              resource("a.io", "v2", "review", true, false),
              resource("a.io", "v1", "cert", true, true),
              resource("a.io", "v1", "issuer", false, true),
              resource("x.a.io", "v1", "service", true, true),
              resource("y.x.a.io", "v1", "disk", true, true),
              resource("spa.io", "v1", "bath", true, true)),
          Set.of(),
          false);

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          p.resource=*.a.io                                | p/certs.a.io p/issuers.a.io
          p.resource=*.*.a.io                              | p/disks.y.x.a.io p/services.x.a.io
          p.resource=*.spa.io, *.X.a.io                    | p/baths.spa.io p/services.x.a.io
          p.resource=*.a.io;p.namespaces=east              | p/certs.a.io
          p.resource=*.a.io;p.namespace-selector=a=b       | p/certs.a.io
          p.resource=*.a.io;p.exclude=certs.a.io           | p/issuers.a.io
          p.resource=*.a.io;p.exclude=certs.v1.a.io        | p/issuers.a.io
          p.resource=*.a.io;p.exclude=certs.v1beta1.a.io   | p/issuers.a.io
          p.resource=*.a.io,*.x.a.io;p.exclude=certs.x.a.io | p/certs.a.io p/issuers.a.io p/services.x.a.io
          p.resource=*.a.io;q.resource=certs.v1beta1.a.io  | p/issuers.a.io
          p.resource=*.a.io;q.resource=certs.x.a.io        | p/certs.a.io p/issuers.a.io
          p.resource=*.a.io;p.exclude=Cert                 | p/issuers.a.io
          p.resource=*.*.a.io;p.exclude=*.x.a.io           | p/disks.y.x.a.io
          p.resource=*.a.io;q.resource=certs.v1.a.io       | p/issuers.a.io
          p.resource=*.a.io;q.resource=ce                  | p/issuers.a.io
          p.resource=*.a.io,Cert.a.io                      | p/issuers.a.io
          p.resource=*.x.a.io;q.resource=services          | p/services.x.a.io
          p.resource=*.*.a.io;q.resource=*.x.a.io          | p/disks.y.x.a.io q/services.x.a.io
          p.resource=*.*.a.io;q.resource=*.*.x.a.io        | q/disks.y.x.a.io p/services.x.a.io
          p.resource=*.*.a.io;q.resource=*.x.a.io;q.exclude=services | p/disks.y.x.a.io
          """)
  void theNarrowestWildcardTakesWhatNoEntryNames(String lines, String members) {
    assertThat(names(Members.of(read(lines), SERVED).cached())).isEqualTo(members);
  }

  @Test
  void aMemberHasItsEntrysSettingsAndItsOwnPreferredVersion() {
    Members members = Members.of(read("p.resource=*.a.io;p.keep=spec"), SERVED);

    assertThat(members.cached())
        .map(Members.Member::spec)
        .map(spec -> spec.resource() + " " + spec.key("keep") + spec.retention().keep())
        .containsExactly(
            "certs.v2.a.io skim.resources.p.keep[spec]",
            "issuers.v1.a.io skim.resources.p.keep[spec]");
    assertThat(members.leftOut())
        .map(out -> out.resource().plural() + ": " + out.reason())
        .containsExactly("reviews: it cannot be listed and watched");
  }

  @Test
  void onlyAnEntryWithOnePlainResourceGivesItItsOwnName() {
    Settings settings = read("p.resource=pods;q.resource=nodes,Jobs.batch;r.resource=cm,*.a.io");

    assertThat(settings.resources())
        .map(ResourceSpec::name)
        .containsExactly("p", "q/nodes", "q/jobs.batch", "r/cm");
  }

  @Test
  void atTheLimitMembersKeepTheirPlacesAndTheRestGoByName() {
    List<ResourceEntry> entries = read("p.resource=*.*.io").entries();

    Members members = Members.of(entries, SERVED, 2, Set.of("services.x.a.io"), Map.of());

    assertThat(names(members.cached())).isEqualTo("p/baths.spa.io p/services.x.a.io");
    assertThat(names(members.pastLimit()))
        .isEqualTo("p/certs.a.io p/disks.y.x.a.io p/issuers.a.io");
  }

  @Test
  void aNameStaysWithWhatItWasFoundToMean() {
    List<ResourceEntry> entries = read("p.resource=*.*.a.io;q.resource=se").entries();
    Map<ResourceName, String> found = Map.of(ResourceName.parse("se"), "services.x.a.io");

    assertThat(names(Members.of(entries, SERVED, 9, Set.of(), found).cached()))
        .isEqualTo("p/disks.y.x.a.io");
  }

  private static String names(List<Members.Member> members) {
    return String.join(" ", members.stream().map(member -> member.spec().name()).toList());
  }

  private Settings read(String lines) {
    return Variables.ofEntries(folder, lines);
  }

  private static ApiResource resource(
      String group, String version, String singular, boolean namespaced, boolean watchable) {
    List<String> shortNames = List.of(singular.substring(0, 2));
    return new ApiResource(
        group, version, singular + "s", singular, singular, shortNames, namespaced, watchable);
  }
}
