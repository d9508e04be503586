package dev.kubeskim.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.tuple;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ResourceName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files are written on one line here: {@code ;} ends a line, and {@code @} is {@link #PREFIX}. */
class SettingsReaderTest {
  private static final String PREFIX = "skim.resources.my-app.";
  private static final String LEAST = "@resource=widgets.example.com;";

  @TempDir Path folder;

  @Test
  void aVariableThatEndsInOptionalNamespacesIsOfTheEntryThatExists() {
    String entry = "a.resource=pods;a.namespaces=x;";

    assertThat(Variables.ofEntries(folder, entry + "a.optional-namespaces=true").resources())
        .extracting(ResourceSpec::name, ResourceSpec::optionalNamespaces)
        .containsExactly(tuple("a", true));
    assertThat(
            Variables.ofEntries(
                    folder, entry + "a-optional.resource=services;a-optional.namespaces=y")
                .resources())
        .extracting(ResourceSpec::name, ResourceSpec::optionalNamespaces, ResourceSpec::namespaces)
        .containsExactlyInAnyOrder(
            tuple("a", false, List.of("x")), tuple("a-optional", false, List.of("y")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          skim.hartbeat=5s                   | skim.hartbeat              | skim.heartbeat
          kube-skim.heartbeat=5s             | kube-skim.heartbeat        | unknown setting
          skin.resources.a.keep=spec         | skin.resources.a.keep      | unknown setting
          @kepe=spec                         | @kepe                      | keep
          skim.resources.keep=spec           | skim.resources.keep        | NAME
          skim.resources.my_app.keep=spec    | skim.resources.my_app.keep | spell it one way
          skim.resources.b.keep=spec         | skim.resources.b.resource  | required
          skim.resources.b.resource=apps/v1  | skim.resources.b.resource  | PLURAL.GROUP
          skim.resources.z.resource=Widgets.Example.com | skim.resources.z.resource | once
          skim.resources.z.resource=pods,widgets.example.com | skim.resources.z.resource | once
          skim.resources.z.resource=,        | skim.resources.z.resource  | lists nothing
          skim.resources.z.resource=*        | skim.resources.z.resource  | the whole cluster
          skim.resources.z.resource=pods,*.* | skim.resources.z.resource  | the whole cluster
          skim.resources.z.resource=*.v1     | skim.resources.z.resource  | the core group
          skim.resources.z.resource=cert*.io | skim.resources.z.resource  | *.*.DOMAIN
          skim.resources.z.resource=pods.*   | skim.resources.z.resource  | *.*.DOMAIN
          skim.resources.z.resource=*.a.*.io | skim.resources.z.resource  | *.*.DOMAIN
          skim.resources.z.resource=*.*.*.io | skim.resources.z.resource  | *.*.DOMAIN
          skim.resources.z.resource=*.a..io  | skim.resources.z.resource  | *.*.DOMAIN
          skim.resources.y.resource=*.a.io;skim.resources.z.resource=*.A.io | skim.resources.z.resource | same wildcard
          @exclude=gadgets.example.com       | @exclude                   | has none
          skim.resources.z.resource=*.a.io;skim.resources.z.exclude=bs.b.io | skim.resources.z.exclude | outside
          skim.resources.z.resource=*.*.a.io;skim.resources.z.exclude=*.a.io | skim.resources.z.exclude | outside
          skim.resources.z.resource=*.a.io,bs.a.io;skim.resources.z.exclude=bs.a.io | skim.resources.z.exclude | also named
          skim.forward=true                  | skim.forward               | none, reads or all
          skim.forward=reads;skim.auth.mode=none;quarkus.http.host=0.0.0.0 | skim.forward | kube-skim's rights
          skim.forward=all;skim.auth.mode=kubernetes;skim.auth.audiences=a | skim.forward | skim.auth.audiences
          skim.limits.resources=0            | skim.limits.resources      | from 1 up
          @keep=a;@keep=b                    | @keep                      | set twice
          @keep=spec..size                   | @keep                      | a field name
          @keep=spec.size,                   | @keep                      | a field name
          @keep=spec.items[0]                | @keep                      | [*]
          @keep=spec.items[name=a]           | @keep                      | the whole array
          @drop=spec['a                      | @drop                      | a closing '
          @drop=kind                         | @drop                      | always kept
          @drop=metadata                     | @drop                      | always kept
          @drop=metadata.labels.app          | @drop                      | always kept
          @keep=spec.a;@indexes=spec.b       | @indexes                   | @keep
          @drop=spec;@indexes=spec.b         | @indexes                   | @drop
          @keep=s.b;@indexes=s[a=1].b        | @indexes                   | @keep
          @indexes=metadata.managedFields.x  | @indexes                   | @strip-bookkeeping
          @label-selector=a in (b            | @label-selector            | expected
          @field-selector=spec.size          | @field-selector            | expected
          @field-selector=spec.size>1        | @field-selector            | use =
          @field-selector=a=${NODE_NAME}     | @field-selector            | ${NODE_NAME}
          @namespaces=${NAMESPACE}           | @namespaces                | ${NAMESPACE}
          @keep=${@keep}                     | @keep                      | ${
          @namespaces=Not_One                | @namespaces                | namespace names
          @namespaces=,                      | @namespaces                | namespace names
          @optional=yes                      | @optional                  | true or false
          @persist=never                     | @persist                   | true or false
          @max-bytes=lots                    | @max-bytes                 | 64M
          @max-bytes=0                       | @max-bytes                 | 64M
          empty=;@namespaces=${empty}        | @namespaces                | ${empty}
          %prod.quarkus.http.host=0.0.0.0    | %prod.quarkus.http.host    | no profiles
          skim.auth.audiences=kube-skim      | skim.auth.audiences        | mode=kubernetes
          skim.heartbeat=4s                  | skim.heartbeat             | 5s
          skim.heartbeat=soon                | skim.heartbeat             | 30s
          skim.fleet=skim                    | skim.fleet                 | NAMESPACE/NAME
          skim.fleet=ops/a,b                 | skim.fleet                 | NAMESPACE/NAME
          skim.auth.mode=basic               | skim.auth.mode             | kubernetes
          quarkus.http.host=0.0.0.0          | skim.auth.mode             | not loopback
          skim.auth.cache-ttl=-1s            | skim.auth.cache-ttl        | 30s
          skim.auth.stream-recheck=0         | skim.auth.stream-recheck   | 1s to 1h
          skim.auth.stream-recheck=61m       | skim.auth.stream-recheck   | 1s to 1h
          skim.auth.stream-recheck=often     | skim.auth.stream-recheck   | 30s
          skim.drain=-1s                     | skim.drain                 | 30s
          skim.drain=2h                      | skim.drain                 | 0 to 1h
          skim.limits.streams=0              | skim.limits.streams        | from 1 up
          quarkus.http.port=65536            | quarkus.http.port          | port number
          quarkus.http.port=9000             | quarkus.management.port    | 127.0.0.1:9000
          quarkus.shutdown.delay=soon        | quarkus.shutdown.delay     | a time such as
          skim.resources.b.resource=         | skim.resources.b.resource  | required
          skim.auth.audiences[0]=a           | skim.auth.audiences[0]     | unknown setting
          @optional=a\\nb                    | @optional                  | true or false
          """)
  void aWrongSettingIsOneLineNamingTheKeyAndTheMend(String lines, String key, String mend) {
    assertRefused(() -> read(LEAST + lines, Map.of()), key, mend);
  }

  @Test
  void spacesInTheUpstreamFieldSelectorAreNotSentAsPartOfAValue() throws IOException {
    Settings settings = read(LEAST + "@field-selector=a = b , c != d", Map.of());

    assertThat(settings.resources().get(0).fieldSelector()).isEqualTo("a=b,c!=d");
  }

  @Test
  void noResourcesIsRefused() {
    assertRefused(() -> read("", Map.of()), "skim.resources", "set skim.resources.NAME.resource");
  }

  @Test
  void anUnknownVariableIsRefusedButTheKubeletsServiceLinksAreNot() throws IOException {
    assertRefused(() -> read(LEAST, Map.of("SKIM_HARTBEAT", "5s")), "SKIM_HARTBEAT", "unknown");

    Map<String, String> links = Map.of("SKIM_SERVICE_HOST", "10.0.0.1", "SKIM_PORT_80_TCP", "x");
    assertThat(read(LEAST, links).resources()).hasSize(1);
  }

  @Test
  void whatIsUnsetHasItsDefault() throws IOException {
    Settings settings = read(LEAST, Map.of());

    ResourceSpec spec = settings.resources().get(0);
    assertThat(spec.namespaces()).isEmpty();
    assertThat(spec.retention()).isEqualTo(new Retention(List.of(), List.of(), true));
    assertThat(List.of(spec.optional(), spec.skipUnchanged())).containsOnly(false);
    assertThat(spec.heartbeat()).hasSeconds(30);
    assertThat(settings.skim().snapshotDir()).isEmpty();
    assertThat(spec.maxBytes()).isNull();
    assertThat(settings.authenticates()).isFalse();
    SkimConfig.Limits limits = settings.skim().limits();
    assertThat(List.of(limits.streams(), limits.snapshots())).containsExactly(10_000, 1024);
    assertThat(settings.memory().buffers()).isEqualTo(32 << 20);
    assertThat(settings.shutdownDelay()).isZero();
    assertThat(settings.shutdownTimeout()).hasSeconds(10);
    Settings secured = read(LEAST + "skim.auth.mode=kubernetes", Map.of());
    assertThat(secured.authenticates()).isTrue();
    assertThat(secured.skim().auth().audiences()).isEmpty();
    assertThat(secured.skim().auth().cacheTtl()).hasSeconds(10);
    assertThat(secured.skim().auth().outageGrace()).hasMinutes(5);
  }

  @Test
  void aKeyWithNoValueHasItsDefault() throws IOException {
    Settings settings =
        read(LEAST + "@strip-bookkeeping= ;@max-bytes=;@keep=", Map.of("SKIM_HEARTBEAT", ""));

    assertThat(settings.resources()).isEqualTo(read(LEAST, Map.of()).resources());
  }

  @Test
  void audiencesAreAListWithAnySpaces() throws IOException {
    Settings settings =
        read(LEAST + "skim.auth.mode=kubernetes;skim.auth.audiences=a , b,", Map.of());

    assertThat(settings.skim().auth().audiences()).contains(List.of("a", "b"));
  }

  @Test
  void aNameMayHaveDotsAndCapitalsAndIsNamedAsItWasSpelled() throws IOException {
    String lines = "skim.resources.Z.y.resource=secrets;skim.resources.Z.y.optional=";

    assertThat(read(LEAST + lines + "true", Map.of()).resources())
        .map(spec -> spec.name() + " " + spec.optional())
        .containsExactly("my-app false", "Z.y true");
    assertRefused(() -> read(lines + "maybe", Map.of()), "skim.resources.Z.y.optional", "true or");
  }

  @Test
  void everySettingOfAResourceIsReadWhateverSpacesSurroundIt() throws IOException {
    String lines =
        """
        @resource = Widgets.V1.Example.com ;@namespaces = a , b ;@label-selector = a in (b, c) ;\
        @field-selector = spec.nodeName=${NODE_NAME} ;@keep = spec , metadata.annotations['a,b'] ;\
        @drop = spec.a ;@strip-bookkeeping = false ;@indexes = spec.b ;@skip-unchanged = true ;\
        @optional = true ;@persist = false ;@max-bytes = 64Mi ;skim.heartbeat = 1m ;\
        """;

    assertThat(read(lines, Map.of("NODE_NAME", "node-1")).resources())
        .containsExactly(
            new ResourceSpec(
                "my-app",
                "my-app",
                new ResourceName("widgets", "v1.example.com"),
                List.of("a", "b"),
                false,
                "",
                "a in (b, c)",
                "spec.nodeName=node-1",
                new Retention(
                    List.of(FieldPath.of("spec"), FieldPath.of("metadata", "annotations", "a,b")),
                    List.of(FieldPath.of("spec", "a")),
                    false),
                List.of(FieldPath.of("spec", "b")),
                true,
                true,
                false,
                64L << 20,
                Duration.ofMinutes(1)));
  }

  @Test
  void theEnvironmentAloneIsEnough() {
    Map<String, String> environment =
        Map.of(
            "SKIM_RESOURCES_MY_APP_RESOURCE", "configmaps",
            "SKIM_RESOURCES_MY_APP_LABEL_SELECTOR", "a=b");

    assertThat(SettingsReader.read(new SettingsSource(folder, environment)).resources())
        .map(spec -> spec.name() + " " + spec.resource() + " " + spec.labelSelector())
        .containsExactly("my-app configmaps a=b");
  }

  @Test
  void theEnvironmentOverridesTheLocationsWhichOverrideTheWorkingDirectory() throws IOException {
    write("first.properties", "@namespaces=first;@label-selector=first;@keep=first");
    write("second.properties", "@namespaces=second;@label-selector=second");
    Map<String, String> environment =
        Map.of(
            "QUARKUS_CONFIG_LOCATIONS",
            "first.properties,file:" + folder + "/second.properties",
            "SKIM_RESOURCES_MY_APP_NAMESPACES",
            "variable");

    assertThat(read(LEAST + "@keep=local;@drop=local", environment).resources())
        .map(
            spec ->
                "%s %s %s %s"
                    .formatted(
                        spec.namespaces(),
                        spec.labelSelector(),
                        spec.retention().keep(),
                        spec.retention().drop()))
        .containsExactly("[variable] second [first] [local]");
  }

  @Test
  void aLocationThatDoesNotExistIsRefused() {
    assertRefused(
        () -> read(LEAST, Map.of("QUARKUS_CONFIG_LOCATIONS", "typo.properties")),
        "QUARKUS_CONFIG_LOCATIONS",
        "typo.properties does not exist");
  }

  private static void assertRefused(ThrowingCallable reading, String key, String mend) {
    assertThatExceptionOfType(SettingsException.class)
        .isThrownBy(reading)
        .withMessageStartingWith(key.replace("@", PREFIX) + ": ")
        .withMessageContaining(mend.replace("@", PREFIX))
        .withMessageNotContaining("\n");
  }

  private Settings read(String lines, Map<String, String> environment) throws IOException {
    write("application.properties", lines);
    return SettingsReader.read(new SettingsSource(folder, environment));
  }

  private void write(String file, String lines) throws IOException {
    Files.writeString(folder.resolve(file), lines.replace(';', '\n').replace("@", PREFIX));
  }
}
