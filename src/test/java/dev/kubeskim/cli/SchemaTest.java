package dev.kubeskim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SchemaTest {
  private static final JsonValue CRD =
      FakeCluster.definition(
          """
          {'type': 'object', 'properties': {
            'metadata': {'type': 'object', 'properties': {'name': {'type': 'string'}}},
            'spec': {'type': 'object', 'properties': {
              'port': {'x-kubernetes-int-or-string': true},
              'bare': {'type': 'object'},
              'grid': {'type': 'array', 'items': {'type': 'array', 'items':
                {'type': 'object', 'properties': {'x': {'type': 'number'}}}}},
              'zones': {'type': 'object', 'additionalProperties':
                {'type': 'object', 'properties': {'size': {'type': 'integer'}}}},
              'any': {'type': 'object', 'additionalProperties': true},
              'values': {'type': 'object', 'x-kubernetes-preserve-unknown-fields': true,
                'properties': {'closed': {'type': 'object', 'properties': {'a': {'type': 'string'}}}}},
              'patches': {'type': 'array', 'x-kubernetes-preserve-unknown-fields': true,
                'items': {'type': 'object'}},
              'template': {'type': 'object', 'x-kubernetes-embedded-resource': true,
                'properties': {'data': {'type': 'string'}}}}},
            'status': {'type': 'object', 'properties': {
              'conditions': {'type': 'array', 'items': {'type': 'object',
                'properties': {'type': {'type': 'string'}, 'status': {'type': 'string'}}}},
              'health': {'type': 'object', 'properties': {'status': {'type': 'string'}}}}}}}
          """);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "kind",
        "status",
        "status.health.status",
        "status.conditions.status",
        "status.conditions[type=Ready].status",
        "spec.port",
        "spec.grid.x",
        "spec.zones.east.size",
        "spec.any.a.b",
        "spec.values.a.b.c",
        "spec.values.closed.a",
        "spec.patches.op",
        "spec.template.apiVersion",
        "spec.template.metadata.labels.app",
        "metadata.annotations.example.com/owner",
        "metadata.finalizers",
        "metadata.ownerReferences[kind=Job].name",
        "metadata.managedFields.fieldsV1.anything"
      })
  void aPathThatAnObjectCanHavePasses(String path) {
    assertThat(Schema.of(CRD, "v1").rulesOut(FieldPath.parse(path))).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          status.helth.status                 | status has no field helth; it has health, conditions
          Status                              | the object has no field Status; it has status
          status.health.status.code           | status.health.status has no fields: its type is string
          status.conditions.reason            | status.conditions has no field reason
          status.conditions[typ=Ready].status | status.conditions has no field typ
          spec.port.name                      | its type is int-or-string
          spec.bare.a                         | spec.bare has no field a
          spec.grid.y                         | spec.grid has no field y
          spec.zones.east.sise                | spec.zones.east has no field sise
          spec.values.closed.b                | spec.values.closed has no field b
          spec.template.metadata.nam          | spec.template.metadata has no field nam
          spec.kind                           | spec has no field kind
          metadata.annotation                 | it has annotations
          """)
  void aPathThatWouldBePrunedIsRuledOut(String path, String why) {
    assertThat(Schema.of(CRD, "v1").rulesOut(FieldPath.parse(path))).contains(why);
  }

  @Test
  void withNoSchemaOnlyTheMetadataIsKnown() {
    JsonValue unpruned =
        FakeCluster.json(
            CRD.toString().replace("\"versions\"", "'preserveUnknownFields': true, 'versions'"));
    for (Schema schema :
        new Schema[] {
          Schema.of(CRD, "v2"), Schema.of(JsonValue.MISSING, "v1"), Schema.of(unpruned, "v1")
        }) {
      assertThat(schema.rulesOut(FieldPath.parse("status.helth"))).isNull();
      assertThat(schema.rulesOut(FieldPath.parse("metadata.lables"))).isNotNull();
    }
  }
}
