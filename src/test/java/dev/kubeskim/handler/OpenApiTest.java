package dev.kubeskim.handler;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.kubeskim.request.QueryParameters;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OpenApiTest {
  private final JsonNode description;

  OpenApiTest() throws IOException {
    try (InputStream yaml = new ByteArrayInputStream(new OpenApiResource().description())) {
      description = new YAMLMapper().readTree(yaml);
    }
  }

  @Test
  void namesExactlyTheParametersThatTheServerKnows() {
    assertThat(description.findParents("in"))
        .filteredOn(parameter -> parameter.path("in").asText().equals("query"))
        .allSatisfy(parameter -> assertThat(parameter.path("description").asText()).isNotBlank())
        .extracting(parameter -> parameter.path("name").asText())
        .hasSameElementsAs(QueryParameters.KNOWN);
  }

  @Test
  void namesTheResponseHeaders() {
    assertThat(description.findValues("headers"))
        .flatMap(JsonNode::properties)
        .map(Map.Entry::getKey)
        .contains(
            "ETag",
            "Warning",
            "Skim-Trimmed",
            "Skim-Scope",
            "Skim-Staleness",
            "Skim-Remaining",
            "Skim-Total");
  }

  @Test
  void everyReferenceResolves() {
    assertThat(description.findValuesAsText("$ref"))
        .isNotEmpty()
        .noneMatch(reference -> description.at(reference.substring(1)).isMissingNode());
  }
}
