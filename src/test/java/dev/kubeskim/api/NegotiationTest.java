package dev.kubeskim.api;

import static dev.kubeskim.api.Api.METADATA;
import static dev.kubeskim.api.Api.METADATA_LIST;
import static dev.kubeskim.api.Api.TABLE;
import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.query;
import static dev.kubeskim.api.Api.streaming;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.meta.ResourceType.PrinterColumn;
import dev.kubeskim.testbed.Reply;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.specification.RequestSpecification;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The forms that {@code Accept} and {@code Accept-Encoding} choose. */
@QuarkusTest
class NegotiationTest {
  private static final String PROTOBUF = "application/vnd.kubernetes.protobuf";

  @Inject Caches caches;
  private Feed widgets;

  @BeforeEach
  void fill() {
    widgets =
        caches.only("widgets").sync(column("Size", ".spec.size"), column("Secret", ".spec.secret"));
    widgets.put("a", "{'spec': {'size': 3, 'secret': 4}}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "*/* | WidgetList",
        "application/json | WidgetList",
        PROTOBUF + ", application/json | WidgetList",
        "application/json, " + TABLE + " | WidgetList",
        TABLE + ", application/json | Table",
        "application/json;q=0.5, " + TABLE + " | Table",
        "application/json;as=Table;v=v9;g=meta.k8s.io, application/json | WidgetList",
        METADATA_LIST + " | PartialObjectMetadataList"
      })
  void theFirstSupportedEntryWins(String accept, String kind) {
    assertThat(body(accepting(accept, "").get(widgets.path())).get("kind").asText())
        .isEqualTo(kind);
  }

  @ParameterizedTest
  @ValueSource(strings = {PROTOBUF, "application/yaml", "text/html", METADATA})
  void noSupportedTypeGets406(String accept) {
    assertThat(failure(406, accepting(accept, "").get(widgets.path())))
        .contains("application/json");
  }

  @Test
  void aTableHasThePrinterColumnsLessThoseOnTrimmedFields() {
    accepting(TABLE, "")
        .get(widgets.path())
        .then()
        .header("Content-Type", TABLE)
        .header("Warning", containsString("column Secret is left out"))
        .header("ETag", nullValue())
        .body("columnDefinitions.name", contains("Name", "Size"))
        .body("rows.cells", equalTo(List.of(List.of("a", 3))));
  }

  @Test
  void withoutPrinterColumnsATableHasNameAndAge() {
    accepting(TABLE, "")
        .get(caches.only("widgets").path())
        .then()
        .body("columnDefinitions.name", contains("Name", "Age"));
  }

  @ParameterizedTest
  @CsvSource({
    "'', PartialObjectMetadata",
    "includeObject=Metadata, PartialObjectMetadata",
    "includeObject=Object, Widget",
    "includeObject=None, ''"
  })
  void includeObjectChoosesWhatARowCarries(String query, String kind) {
    JsonNode table = body(accepting(TABLE, query).get(widgets.object("a")));

    assertThat(table.requiredAt("/rows/0/object").path("kind").asText()).isEqualTo(kind);
  }

  @Test
  void metadataAloneHasNothingElseOfTheObject() {
    JsonNode object = body(accepting(METADATA, "").get(widgets.object("a")));

    assertThat(object.fieldNames()).toIterable().containsOnly("apiVersion", "kind", "metadata");
    assertThat(object.get("kind").asText()).isEqualTo("PartialObjectMetadata");
    assertThat(object.get("metadata")).isEqualTo(body(get(widgets.object("a"))).get("metadata"));
    assertThat(body(accepting(METADATA_LIST, "").get(widgets.path())).get("items"))
        .containsExactly(object);
  }

  @ParameterizedTest
  @CsvSource({
    TABLE + ", fields=spec, fields",
    TABLE + ", format=rows&fields=spec, format",
    TABLE + ", waitSeconds=1, waitSeconds",
    METADATA_LIST + ", fields=spec, fields"
  })
  void whatATableOrMetadataCannotHonourGets400(String accept, String query, String parameter) {
    assertThat(failure(400, accepting(accept, query).get(widgets.path())))
        .startsWith("invalid " + parameter);
  }

  @ParameterizedTest
  @CsvSource({"127, gzip,", "128, gzip, gzip", "128, gzip;q=0,", "128, identity,"})
  void answersFrom128KibAreGzippedForClientsThatAcceptIt(
      int kib, String accepted, String encoding) {
    String blob = "x".repeat(kib << 10);
    widgets.put("a", Map.of("blob", blob));

    // REST Assured would add an Accept-Encoding of its own.
    Reply object = streaming().withHeader("Accept-Encoding", accepted).get(widgets.object("a"));

    assertThat(object.header("Content-Encoding")).isEqualTo(encoding);
    assertThat(object.json().get("blob").asText()).isEqualTo(blob);
  }

  private static RequestSpecification accepting(String accept, String query) {
    return query(query).header("Accept", accept);
  }

  private static PrinterColumn column(String name, String path) {
    return new PrinterColumn(name, "integer", "", "", 0, path);
  }
}
