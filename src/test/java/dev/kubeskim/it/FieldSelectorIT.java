package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Skim;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Field selectors: the apiserver's syntax, on any kept field, with an index or without. */
class FieldSelectorIT {
  /** A Secret's type is free text on which the apiserver can select. */
  private static final List<String> TYPES =
      List.of(
          "a", "b", "ab", "a,b", "a=b", "a\\b", "a b", " a", "a!", "!a", "a<b", "é", ",", "=",
          "\\");

  private static final Map<String, String> SPECS =
      Map.of(
          "a",
              "{'color': 'red', 'size': 1, 'on': true, 'hosts': ['x', 'y', 'x'], 'ports': [{'number': 80}, {'number': 443}]}",
          "b",
              "{'color': 'blue', 'size': 10, 'on': false, 'hosts': ['y'], 'ports': [{'number': 80}], 'a.b/c': 'dotted'}",
          "c", "{'color': null, 'size': '1', 'hosts': []}",
          "d", "{'color': '', 'hosts': 'x'}");

  private static final ControlPlane cluster = ControlPlane.shared();
  private static Resource secrets;
  private static Crd scanned;
  private static Crd indexed;
  private static String namespace;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    namespace = cluster.namespace();
    secrets = cluster.resource("v1", "Secret", "secrets");
    secrets.createMany(namespace, TYPES.size(), i -> Map.of("type", TYPES.get(i)));
    scanned = cluster.crd().install();
    indexed = cluster.crd().install();
    for (Crd crd : List.of(scanned, indexed)) {
      SPECS.forEach((name, spec) -> crd.create(namespace, name, "{'spec': " + spec + "}"));
    }
    skim =
        Skim.on(cluster)
            .resource("secrets", secrets, "namespaces=" + namespace)
            .resource("scanned", scanned, "keep=spec")
            .resource(
                "indexed",
                indexed,
                "keep=spec",
                "indexes=spec.color,spec.size,spec.on,spec.hosts,spec.ports.number")
            .start();
  }

  @Test
  void generatedSelectorsGetTheApiserversAnswers() {
    Random random = new Random(5);
    int refused = 0;
    int selective = 0;
    for (int i = 0; i < 500; i++) {
      String selector =
          random.nextInt(3) > 0
              ? term(random)
              : term(random) + pick(random, ",", ",,") + term(random);
      Reply theirs = cluster.admin().get(secrets.path(namespace), "fieldSelector", selector);
      Reply ours = skim.api().get(secrets.path(namespace), "fieldSelector", selector);
      if (theirs.status() == 200) {
        assertThat(ours.names()).as(selector).isEqualTo(theirs.names());
        selective += theirs.names().isEmpty() || theirs.names().size() == TYPES.size() ? 0 : 1;
      } else if (!theirs.failure(400).contains("field label not supported")) {
        assertThat(ours.failure(400)).as(selector).contains("fieldSelector");
        refused++;
      }
    }
    assertThat(List.of(refused, selective)).allMatch(count -> count > 50);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          spec.color=red                           | a
          .spec.color==red                         | a
          spec.color!=red                          | bcd
          spec.color=                              | cd
          spec.color!=                             | ab
          spec.absent=                             | abcd
          spec.absent=x                            | ""
          spec.size=1                              | ac
          spec.on=false                            | b
          spec.hosts=x                             | ad
          spec.hosts[*]=y                          | ab
          spec.hosts!=x                            | bc
          spec.hosts=                              | c
          spec.hosts=x,spec.hosts=y                | a
          spec.ports.number=80                     | ab
          spec.ports.number=80,spec.color!=red     | b
          spec.ports[*].number=443,metadata.name=a | a
          spec['a.b/c']=dotted                     | b
          spec.a\\.b/c=dotted                      | b
          """)
  void selectsOnAnyKeptFieldAlikeWithAndWithoutAnIndex(String selector, String names) {
    for (Crd crd : List.of(scanned, indexed)) {
      assertThat(
              String.join(
                  "", skim.api().get(crd.path(namespace), "fieldSelector", selector).names()))
          .isEqualTo(names);
    }
  }

  @Test
  void anIndexFollowsChangesToAnArray() {
    String other = cluster.namespace();
    indexed.create(other, "moving", "{'spec': {'hosts': ['old', 'both', 'both']}}");
    indexed.create(other, "staying", "{'spec': {'hosts': ['both']}}");
    indexed.patch(other, "moving", "{'spec': {'hosts': ['both', 'new']}}");
    skim.awaitEqualTo(indexed);
    assertThat(owners("old")).isEmpty();
    assertThat(owners("both")).containsExactly("moving", "staying");
    assertThat(owners("new")).containsExactly("moving");

    indexed.delete(other, "moving");
    skim.awaitEqualTo(indexed);
    assertThat(owners("both")).containsExactly("staying");
    assertThat(owners("new")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"false", "true"})
  void aTrimmedFieldIsRefusedRatherThanTakenAsEmpty(String watch) {
    assertThat(
            skim.api()
                .get(scanned.path(), "fieldSelector", "status.phase!=Ready", "watch", watch)
                .failure(400))
        .contains("status.phase", "skim.resources.scanned.keep");
  }

  private static List<String> owners(String host) {
    return skim.api().get(indexed.path(), "fieldSelector", "spec.hosts=" + host).names();
  }

  private static String term(Random random) {
    String operator = pick(random, "=", "=", "==", "!=", "!=", "", "!", "===", "=!", "!==");
    String value = TYPES.get(random.nextInt(TYPES.size()));
    return switch (random.nextInt(8)) {
      case 0 -> "metadata.name" + operator + "object-0000" + random.nextInt(10);
      case 1 -> "metadata.namespace" + operator + pick(random, namespace, "other", "");
      case 2 -> "type" + pick(random, "=", "!=") + value + pick(random, "", "\\", ",", " ");
      default ->
          "type"
              + (operator.length() < 2 ? "=" : operator)
              + value.replaceAll("[\\\\,=]", "\\\\$0");
    };
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
