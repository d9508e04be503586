package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.Outline;
import dev.kubeskim.meta.ResourceType.PrinterColumn;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each type of column makes of a value. */
class TableColumnTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          string  | .v    | "<é>"                 | <é>
          string  | .v    | null                  | <no value>
          string  | .v    | 1234567               | 1234567
          string  | .v    | 123456.5              | 123456.5
          string  | .v    | 1234567.5             | 1.2345675e+06
          string  | .v    | 0.0001                | 0.0001
          string  | .v    | -0.00001              | -1e-05
          string  | .v    | 2e+23                 | 2e+23
          string  | .v    | 100000000000000000000 | 1e+20
          string  | .v    | {"<":["&é",1e-7]}     | {"\\u003c":["\\u0026é",1e-7]}
          string  | .v    | ["\\u001f\\\\uF"]     | ["\\u001f\\\\uF"]
          integer | .v    | 9007199254740993      | 9007199254740993
          integer | .v    | -2.75                 | -2
          integer | .v    | 1e+21                 | -9223372036854775808
          integer | .v    | "7"                   |
          integer | .v 7  | 1                     |
          number  | .v    | 9007199254740993      | 9007199254740992
          number  | .v    | 0                     | 0
          number  | .v    | 1e-7                  | 1e-7
          number  | .v    | null                  |
          boolean | .v    | false                 | false
          boolean | .v    | "true"                |
          date    | .v    | "soon"                | <invalid>
          date    | .v    | 7                     |
          """)
  void makesTheApiserversCell(String type, String path, String value, @Nullable String expected) {
    TableColumn column = new TableColumn(new PrinterColumn("V", type, "", "", 0, path));
    byte[] object = Json.parse(("{\"v\":" + value + "}").getBytes(UTF_8)).bytes();

    Object cell = column.cell(new Outline(object));

    assertThat(cell instanceof Age age ? age.at(Instant.EPOCH) : Objects.toString(cell, null))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2030-01-01T09:59:00Z             | 60s
          2030-01-01T9:59:00,5Z            | 59s
          2030-01-01T09:59:00.00000000001Z | 60s
          2030-01-02T09:59:00+24:00        | 60s
          2030-01-01T08:29:00-01:30        | 60s
          2030-01-01T10:00:01Z             | 0s
          2030-01-01T10:00:02Z             | <invalid>
          2030-01-01t09:59:00z             | <invalid>
          2030-01-01T09:59+00:00           | <invalid>
          2029-02-30T00:00:00Z             | <invalid>
          1001-01-01T00:00:00Z             | 292y
          0001-01-01T01:00:00+01:00        | <unknown>
          null                             | <unknown>
          """)
  void readsATimeAsGoDoes(String time, String age) {
    assertThat(Age.since(time).at(Instant.parse("2030-01-01T10:00:00Z"))).isEqualTo(age);
  }
}
