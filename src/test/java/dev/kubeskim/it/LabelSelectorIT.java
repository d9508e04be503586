package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Sends the same label selectors to the apiserver and to kube-skim. */
@Order(13)
class LabelSelectorIT {
  private static final int OBJECTS = 36;
  private static final List<String> KEYS = List.of("a", "A", "a.b", "in", "notin", "x.io/a", "7");
  private static final List<String> VALUES =
      List.of("", "a", "B", "in", "notin", "a_b", "0", "7", "007", "12", "9223372036854775808");
  private static final List<String> NOISE =
      List.of(
          "",
          " ",
          "\t",
          "\n",
          "\r",
          "\f",
          ",",
          ",,",
          "(",
          ")",
          "()",
          "!",
          "=",
          "==",
          "!=",
          "<",
          ">",
          "-",
          "+",
          ".",
          "/",
          "_",
          "*",
          "\\",
          "\"",
          "é",
          " in ",
          " notin ",
          "x".repeat(63));

  /** The corners of the grammar, between bars. */
  private static final String CORNERS =
      """
      | |,|a,|,a|a,,A|a=|a==|a!=|a=,A|a===|a!==a|a=!a|a=a=a|a= a|a =a|a a|!|!a|! a|!!a|!a=a|\
      !a in (a)|in|!in|notin|in in (in)|notin notin (notin)|in=notin|a in|a in a|a in(a)|ain (a)|\
      a IN (a)|a in ()|a notin ()|a in ( )|a in (,)|a in (,,)|a in (,,,)|a in (,a)|a in (,,a)|\
      a in (a,)|a in (a,,)|a in (a,,,)|a in (a,,B)|a in (a,,,B)|a in (a B)|a in (a|a in ((a))|\
      a in (a))|a in (a),|a in (a)A|a in (a,a)|a=(a)|(a)|a>|a>0|a>-1|a>+1|a<007|a<1.5|a<1e3|a<0x10|\
      a>1_0|a>=7|a<=7|a<>7|a>a|a<9223372036854775807|a<9223372036854775808|a>٣|a=a,a=B|a,!a|\
      a>0,a<12|/a|a/|a/b/c|X.io/a|x..io/a|-x.io/a|x_y/a|a-|a=-a|a=a/b|a=a;A|a=😀\
      """;

  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Crd widgets = cluster.crd().install();
  private static final String base = cluster.namespace();

  /** Their order as names is not their order in a list. */
  private static final List<String> namespaces =
      List.of(base, cluster.namespace(base + "-b"), cluster.namespace(base + "b"));

  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    Dice dice = new Dice(1);
    for (int i = 0; i < OBJECTS; i++) {
      widgets.create(namespaceOf(i), "w" + i, labelled(dice));
    }
    skim = Skim.on(cluster).resource("widgets", widgets).start();
  }

  @Test
  void generatedSelectorsGetTheApiserversAnswerAfterAListAndAfterWrites() {
    Dice dice = new Dice(2);
    compareGenerated(dice, 700);

    for (int write = 0; write < 100; write++) {
      int i = dice.below(OBJECTS);
      widgets.patch(namespaceOf(i), "w" + i, labelled(dice));
    }
    for (int i = 0; i < OBJECTS; i += 4) {
      widgets.delete(namespaceOf(i), "w" + i);
      widgets.create(dice.any(namespaces), "new" + i, labelled(dice));
    }
    skim.awaitEqualTo(widgets);

    compareGenerated(dice, 400);
  }

  @Test
  void theCornersOfTheGrammarGetTheApiserversAnswer() {
    List<String> selectors = new ArrayList<>(List.of(CORNERS.split("\\|", -1)));
    for (int length : List.of(63, 64, 253, 254)) {
      String word = "x".repeat(length);
      selectors.addAll(List.of("!" + word, "a!=" + word, "!" + word + "/a", "!x.io/" + word));
    }

    assertThat(selectors).allSatisfy(selector -> compare(widgets.path(), selector));
  }

  private enum Outcome {
    REFUSED,
    EMPTY,
    MATCHED
  }

  private static void compareGenerated(Dice dice, int count) {
    List<Outcome> outcomes = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      String selector = dice.several(3, ",", () -> term(dice));
      outcomes.add(
          compare(
              widgets.path(dice.oneIn(3) ? dice.any(namespaces) : ""),
              dice.oneIn(3) ? dice.splice(selector, dice.any(NOISE)) : selector));
    }
    for (Outcome outcome : Outcome.values()) {
      assertThat(Collections.frequency(outcomes, outcome))
          .as("%s", outcome)
          .isGreaterThan(count / 10);
    }
  }

  private static Outcome compare(String path, String selector) {
    Reply theirs = cluster.admin().get(path, "labelSelector", selector);
    Reply ours = skim.api().get(path, "labelSelector", selector).expect(theirs.status());
    if (theirs.status() == 400) {
      assertThat(ours.failure(400)).contains("labelSelector");
      return Outcome.REFUSED;
    }
    List<String> expected = theirs.keys();
    assertThat(ours.keys()).as("%s", selector).isEqualTo(expected);
    return expected.isEmpty() ? Outcome.EMPTY : Outcome.MATCHED;
  }

  private static String term(Dice dice) {
    String space = dice.oneIn(4) ? " " : "";
    String key = space + dice.any(KEYS) + space;
    return switch (dice.below(6)) {
      case 0 -> dice.any(List.of("", "!")) + key;
      case 1 -> key + dice.any(List.of("<", ">")) + dice.any(List.of("0", "7", "08", "12"));
      case 2, 3 -> key + dice.any(List.of("=", "==", "!=")) + space + dice.any(VALUES);
      default ->
          "%s %s%s(%s)"
              .formatted(
                  key,
                  dice.any(List.of("in", "notin")),
                  space,
                  dice.several(4, "," + space, () -> dice.any(VALUES)));
    };
  }

  /** As a merge patch, it sets some labels and removes the rest. */
  private static Object labelled(Dice dice) {
    Map<String, String> labels = new HashMap<>();
    KEYS.forEach(key -> labels.put(key, dice.oneIn(3) ? null : dice.any(VALUES)));
    return Map.of("metadata", Map.of("labels", labels));
  }

  private static String namespaceOf(int object) {
    return namespaces.get(object % namespaces.size());
  }
}
