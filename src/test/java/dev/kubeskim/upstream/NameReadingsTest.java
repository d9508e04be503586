package dev.kubeskim.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.json.Json;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The order of a name's readings. {@code NamesByDiscoveryIT} compares them with kubectl's. */
class NameReadingsTest {
  private final Map<String, Object> documents = new HashMap<>();
  private final Map<String, Integer> refusals = new HashMap<>();
  private final List<Object> groups = new ArrayList<>();

  @ParameterizedTest
  @CsvSource({
    "kilns.v2.works.example,     v2.works.example/v1,                  v2.works.example/v1",
    "kilns.v2.works.example,     v2.works.example/v1 works.example/v2, works.example/v2",
    "kilns.v2.works.example,     works.example/v1 v2.works.example/v1, v2.works.example/v1",
    "kilns.v1.v2.works.example,  works.example/v2 v2.works.example/v1, v2.works.example/v1",
    "kilns.stable.works.example, works.example/stable,                 works.example/stable",
    "kilns.works,                other.example/v1 works.example/v1,",
    "kilns.example.com,          example.community/v1,",
    "kilns.works.example,        works.example.org/v1 works.example/v1, works.example/v1",
    "kilns.v2.,                  other.example/v1 works.example/v2,    works.example/v2",
    "kilns.v1.works,             works.example/v1,",
    "kilns.v2.works.example,     works.example/v1,"
  })
  void aVersionIsTriedFirstThenAWholeGroup(String name, String served, String found) {
    List.of(served.split(" ", -1)).forEach(this::serveKilns);

    ResourceType type = find(name, null);

    assertThat(type == null ? null : type.apiVersion()).isEqualTo(found);
  }

  @Test
  void aNameStaysWithItsGroupWhenAnEarlierReadingAppears() {
    serveKilns("v2.works.example/v1");
    ResourceType first = find("kilns.v2.works.example", null);
    serveKilns("works.example/v2");

    assertThat(find("kilns.v2.works.example", first).apiVersion()).isEqualTo("v2.works.example/v1");
  }

  @Test
  void aReadingThatIsDownIsNotTakenForAbsent() {
    serveKilns("works.example/v2");
    serveKilns("v2.works.example/v1");
    refusals.put("/apis/works.example/v2", 503);

    assertThatThrownBy(() -> find("kilns.v2.works.example", null))
        .hasRootCauseMessage("refused with 503");
  }

  @Test
  void theRightToDiscoverOneGroupIsEnoughButARefusalIsNotAbsence() {
    refusals.putAll(Map.of("/apis", 403, "/apis/example", 403));
    assertThatThrownBy(() -> find("kilns.works.example", null))
        .hasRootCauseMessage("refused with 403");

    serveKilns("works.example/v1");
    assertThat(find("kilns.works.example", null).group()).isEqualTo("works.example");
  }

  private void serveKilns(String apiVersion) {
    String[] parts = apiVersion.split("/", 2);
    Object group = Map.of("name", parts[0], "versions", List.of(Map.of("version", parts[1])));
    groups.add(group);
    documents.put("/apis", Map.of("groups", groups));
    documents.put("/apis/" + parts[0], group);
    Object kilns = Map.of("name", "kilns", "kind", "Kiln", "verbs", List.of("list", "watch"));
    documents.put("/apis/" + apiVersion, Map.of("resources", List.of(kilns)));
  }

  private ResourceType find(String name, ResourceType known) {
    Discovery.Documents apiserver =
        path -> {
          int code = refusals.getOrDefault(path, documents.containsKey(path) ? 200 : 404);
          if (code != 200) {
            return failedFuture(new UpstreamException(code, "refused with " + code));
          }
          return completedFuture(Json.parse(Json.encode(documents.get(path))));
        };
    return new Discovery(apiserver, ResourceName.parse(name), known).find().join().orElse(null);
  }
}
