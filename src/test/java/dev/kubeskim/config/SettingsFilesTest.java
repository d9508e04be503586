package dev.kubeskim.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.kubeskim.cache.ResourceSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files are written on one line here: {@code ;} ends a line, and {@code @} is a resource's key. */
class SettingsFilesTest {
  private static final String LOCATIONS = "QUARKUS_CONFIG_LOCATIONS";

  private final Map<String, String> environment = new HashMap<>();
  @TempDir Path folder;

  @BeforeEach
  void nameAResource() {
    environment.put("SKIM_RESOURCES_A_RESOURCE", "pods");
  }

  @ParameterizedTest
  @CsvSource({
    "application.yaml, ''",
    "application.yml, ''",
    "config/application.yaml, ''",
    "config/application.yml, ''",
    "more.yaml, more.yaml",
    "more.YML, file:more.YML",
    "more.json, more.json",
    "more/application.yaml, more"
  })
  void yamlIsReadWhereverPropertiesAre(String file, String location) throws IOException {
    write(file, "{\"skim\": {\"resources\": {\"a\": {\"namespaces\": [\"x\", \"y\"]}}}}");
    environment.put(LOCATIONS, location);

    assertThat(resource().namespaces()).containsExactly("x", "y");
    assertThat(source().warnings()).isEmpty();
  }

  @Test
  void yamlMeansWhatTheSamePropertiesMean() throws IOException {
    write(
        "application.properties",
        """
        @namespaces=no,007,1e3
        @keep=spec,metadata.annotations['a,b']
        @label-selector=!old,a in (b, c)
        @field-selector=spec.nodeName=node
        @optional=true
        @max-bytes=1048576
        skim.heartbeat=1m
        """);
    ResourceSpec expected = resource();
    Files.delete(folder.resolve("application.properties"));
    write(
        "application.yaml",
        """
        node: node
        shared: &shared
          optional: true
          max-bytes: 1M
        skim:
          resources.a:
            <<: *shared
            max-bytes: 1048576
            namespaces: [no, 007, 1e3]
            keep:
              - spec
              - metadata.annotations['a,b']
            drop: []
            indexes: ~
            label-selector: ["!old", "a in (b, c)"]
            field-selector: spec.nodeName=${node}
        ---
        skim.heartbeat: 1m
        ---
        """);

    assertThat(resource()).isEqualTo(expected);
  }

  @Test
  void quarkusGetsItsKeysAsItSpellsThem() throws IOException {
    write(
        "application.yaml",
        """
        quarkus:
          http.port: 81
          log: {category: {dev.kubeskim: {level: DEBUG}}}
          tls: {~: x, protocols: [a, "b,c"]}
        """);

    assertThat(source().quarkusSettings())
        .isEqualTo(
            Map.of(
                "quarkus.http.port", "81",
                "quarkus.log.category.\"dev.kubeskim\".level", "DEBUG",
                "quarkus.tls", "x",
                "quarkus.tls.protocols", "a,b\\,c"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          @kepe: spec                          | @kepe: unknown setting
          skim: {hartbeat: }                   | skim.hartbeat: unknown setting
          skin: {resources: {a: {keep: b}}}    | skin.resources.a.keep: unknown setting
          skim: {resources: [{resource: a}]}   | skim.resources[0].resource: unknown setting
          skim: pods                           | skim: expected keys
          @optional: yes                       | @optional: expected true or false
          @optional: [true, false]             | @optional: expected true or false
          @namespaces: [a, Not_One]            | @namespaces: expected namespace names
          @namespaces: [[a]]                   | @namespaces[0]: unknown setting
          @namespaces: []                      | @namespaces: the list is empty
          @keep: []                            | @keep: the list is empty
          @namespaces: {}                      | @namespaces: the list is empty
          @keep: {}                            | @keep: the list is empty
          @namespaces:;-                       | @namespaces: an item of the list is empty
          @namespace-selector: []              | @namespace-selector: the list is empty
          @namespace-selector: {team: shop}    | @namespace-selector: write it as text
          @exclude: *.a.io                     | put a value that begins with * in quotes
          @namespaces: team-*                  | use namespace-selector
          @keep: a;@keep: b                    | @keep: set twice
          @keep: a;---;@keep: b                | @keep: set twice
          "%prod": {skim: {heartbeat: 5s}}     | no profiles
          quarkus: {http: {host: 0.0.0.0}}     | skim.auth.mode: required
          @label-selector: !old                | more.yaml: line 1: put a value that begins with !
          @label-selector: ! old               | more.yaml: line 1: put a value that begins with !
          a: b;c: d: e                         | more.yaml: line 2: not valid YAML
          a: *unknown                          | more.yaml: line 1: not valid YAML
          a: &self {b: *self}                  | more.yaml: line 1: it is nested too deeply
          @keep=spec                           | more.yaml: line 1: expected keys and values
          - skim: {}                           | more.yaml: line 1: expected keys and values
          apiVersion: v1;kind: ConfigMap       | more.yaml: line 1: this is a Kubernetes manifest
          """)
  void wrongYamlIsOneLine(String lines, String message) throws IOException {
    write("more.yaml", lines);
    environment.put(LOCATIONS, "more.yaml");

    assertRefused(message);
  }

  @Test
  void aManifestThatHappensToHaveTheUsualNameIsPassedOver() throws IOException {
    write("application.yaml", "apiVersion: v1;kind: Pod;spec: {resources: {limits: {cpu: 1}}}");

    assertThat(resource().name()).isEqualTo("a");
  }

  @Test
  void yamlOverridesPropertiesInItsFolderAndNoFurther() throws IOException {
    write("config/application.yaml", "@namespaces: config;@label-selector: config");
    write("application.properties", "@namespaces=properties;@label-selector=properties");
    write("application.yaml", "@namespaces: yaml");

    assertThat(resource().namespaces()).containsExactly("yaml");
    assertThat(resource().labelSelector()).isEqualTo("properties");
  }

  @Test
  void yamlUnderAnotherNameIsRefused() throws IOException {
    write("settings", "skim:;  heartbeat: 5s");
    environment.put(LOCATIONS, "settings");

    assertRefused("settings: it looks like YAML");
  }

  @Test
  void aBrokenLinkIsRefused() throws IOException {
    Files.createSymbolicLink(folder.resolve("application.properties"), folder.resolve("gone"));

    assertRefused("application.properties: cannot be read");
  }

  @Test
  void aFolderWithNoUsualFileIsRefused() throws IOException {
    write("more/limits.yaml", "@namespaces: x");
    environment.put(LOCATIONS, "more");

    assertRefused("more has none of application.properties");
  }

  @Test
  void locationsAreFollowedHoweverQuarkusLetsThemBeNamed() throws IOException {
    write("first.properties", "@namespaces=first");
    write("second.properties", "@namespaces=second");

    environment.put("SMALLRYE_CONFIG_LOCATIONS", "first.properties");
    assertThat(resource().namespaces()).containsExactly("first");
    write("application.properties", "quarkus.config.locations=second.properties");
    assertThat(resource().namespaces()).containsExactly("second");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          .env                         | SKIM_HEARTBEAT=5s          | SKIM_HEARTBEAT: it is not read
          .env                         | SKIM_RESOURCES_A_RESOURCE=pods |
          config/application-prod.yaml | skim:;  heartbeat: 5s      | its skim settings are not read
          one-prod.properties          | @namespaces=x              | its skim settings are not read
          more/limits.properties       | @namespaces=x              | its skim settings are not read
          more/other.yaml              | a: b                       |
          one.properties               | SKIM_HEARTBEAT=5s;@keep=a  | SKIM_HEARTBEAT: it is not read
          one.properties               | namespaces=x               | none of its keys
          one.properties               | size=5s;other=${size}      |
          one.properties               | quarkus.config.locations=a | itself a location
          """)
  void settingsThatHaveNoEffectGetAWarning(String file, String lines, String warning)
      throws IOException {
    write("one.properties", "");
    write("more/application.properties", "skim.heartbeat=9s");
    environment.put(LOCATIONS, "one.properties,more");
    write(file, lines);

    if (warning == null) {
      assertThat(source().warnings()).isEmpty();
    } else {
      assertThat(source().warnings()).singleElement().asString().contains(file, warning);
    }
  }

  private void assertRefused(String message) {
    assertThatExceptionOfType(SettingsException.class)
        .isThrownBy(this::resource)
        .withMessageContaining(expand(message))
        .withMessageNotContaining("\n");
  }

  private SettingsSource source() {
    return new SettingsSource(folder, environment);
  }

  private ResourceSpec resource() {
    return SettingsReader.read(source()).resources().get(0);
  }

  private void write(String file, String lines) throws IOException {
    Files.createDirectories(folder.resolve(file).getParent());
    Files.writeString(folder.resolve(file), expand(lines));
  }

  private static String expand(String lines) {
    return lines.replace(';', '\n').replace("@", "skim.resources.a.");
  }
}
