package dev.kubeskim.soak;

import static java.net.URLEncoder.encode;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Resource;
import java.util.List;
import java.util.Random;

/** A selection of objects. An empty part selects everything. */
record Question(String namespace, String labels, String name, String colour) {
  static final Question EVERYTHING = new Question("", "", "", "");

  static Question any(Random random) {
    int team = random.nextInt(Writer.TEAMS);
    List<String> selectors =
        List.of("team=t" + team, "team!=t" + team, "team in (t0,t" + team + ")", "team,!absent");
    return new Question(
        random.nextBoolean() ? "" : pick(Writer.NAMESPACES, random),
        pick(selectors, random),
        "",
        random.nextBoolean() ? "" : pick(Writer.COLOURS, random));
  }

  static Question oneBusyObject(Random random) {
    String name = Writer.name(random.nextInt(Writer.HOT_NAMES));
    return new Question(pick(Writer.NAMESPACES, random), "", name, "");
  }

  /** The path and query for kube-skim. */
  String target(Resource resource) {
    return target(resource, colour.isEmpty() ? nameSelector() : "spec.colour=" + colour);
  }

  /** The same for the apiserver, whose answer is still to be held to {@link #admits}. */
  String upstreamTarget(Resource resource) {
    return target(resource, nameSelector());
  }

  boolean admits(JsonNode object) {
    return colour.isEmpty() || object.at("/spec/colour").asText().equals(colour);
  }

  private String nameSelector() {
    return name.isEmpty() ? "" : "metadata.name=" + name;
  }

  private String target(Resource resource, String fields) {
    return "%s?labelSelector=%s&fieldSelector=%s"
        .formatted(resource.path(namespace), encode(labels, UTF_8), encode(fields, UTF_8));
  }

  private static String pick(List<String> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
