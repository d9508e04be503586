package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random combinations of the query parameters, against a reference over the apiserver's lists. */
class QueriesIT {
  private static final String MANY = "/skim/v1/objects";
  private static final int OBJECTS = 30;

  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String group = Scratch.name("queries") + ".example.com";
  private static final List<String> namespaces =
      Stream.generate(cluster::namespace).limit(4).toList();

  /** In the order of their names. Gadgets have a store for each namespace. */
  private static final Crd gadgets = cluster.crd(group, "Gadget").install();

  private static final Crd widgets = cluster.crd(group, "Widget").install();
  private static final Crd zones = cluster.crd(group, "Zone").clusterScoped().install();
  private static final List<Crd> kinds = List.of(gadgets, widgets, zones);

  private static final Dice dice = new Dice(17);
  private static final List<Caller> callers = new ArrayList<>();
  private static Instant now;
  @AutoClose private static Skim skim;

  /** Somebody, and the objects that it may list. */
  private record Caller(String token, Predicate<JsonNode> mayList) {}

  /** A request, and which of all objects are in its reach. */
  private record Asked(
      Caller caller,
      String path,
      List<String> scope,
      Predicate<JsonNode> reach,
      ReferenceQuery query) {
    Reply send() {
      String[] parameters =
          Stream.concat(scope.stream(), query.parameters().stream()).toArray(String[]::new);
      return skim.api().withToken(caller.token()).get(path, parameters);
    }
  }

  @BeforeAll
  static void start() {
    now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    for (Crd kind : kinds) {
      for (int i = 0; i < OBJECTS; i++) {
        kind.create(namespaceOf(kind, i), "o" + i, anyBody());
      }
    }
    Account tenant = cluster.account(namespaces.get(0));
    tenant.grantIn(namespaces.get(0), widgets.rule("list"));
    tenant.grantIn(namespaces.get(1), widgets.rule("list"), gadgets.rule("list"));
    Account auditor = cluster.account(namespaces.get(0));
    auditor.grant(zones.rule("list"), gadgets.rule("list"));
    callers.add(new Caller(cluster.adminToken(), object -> true));
    callers.add(
        new Caller(
            tenant.token(),
            object ->
                isIn(object, namespaces.get(1))
                    || (isIn(object, namespaces.get(0)) && isOf(object, widgets))));
    callers.add(new Caller(auditor.token(), object -> !isOf(object, widgets)));
    skim =
        Skim.on(cluster)
            .resource("gadgets", gadgets, "namespaces=" + String.join(",", namespaces))
            .resource("widgets", widgets, "indexes=status.phase")
            .resource("zones", zones)
            .set("skim.auth.mode", "kubernetes")
            .start();
  }

  /** Each query is asked again after writes, when the response cache has its earlier answer. */
  @Test
  void everyCombinationGivesWhatTheReferenceDoes() {
    List<Asked> earlier = List.of();
    int telling = 0;
    for (int round = 0; round < 8; round++) {
      List<JsonNode> all =
          kinds.stream()
              .flatMap(kind -> cluster.admin().get(kind.path()).items().stream())
              .toList();
      List<Asked> fresh = Stream.generate(QueriesIT::anyRequest).limit(150).toList();
      for (Asked asked : Stream.of(earlier, fresh, fresh).flatMap(List::stream).toList()) {
        ReferenceQuery.Answer expected =
            asked.query().expected(all.stream().filter(asked.reach()).toList());
        assertThat(asked.query().actual(asked.send()))
            .as("%s %s %s", asked.path(), asked.scope(), asked.query().parameters())
            .isEqualTo(expected);
        telling += expected.rows().size() > 1 ? 1 : 0;
      }
      earlier = fresh;
      write();
    }
    assertThat(telling).isGreaterThan(800);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "count=true",
        "groupBy=kind,status.phase,spec.replicas,spec.tags",
        "value=status.notAfter&fields=status.phase,status.conditions",
        "value=status.phase&fields=status.notAfter",
        "value=spec.nothing"
      })
  void promtoolAcceptsAGauge(String query) {
    String gauge =
        skim.api()
            .withToken(cluster.adminToken())
            .get(MANY + "?format=prometheus&metric=things&" + query, "resources", "*." + group)
            .ok()
            .text();

    Command.of(Scratch.ROOT.resolve("hack/promtool"), "check", "metrics")
        .stdin(gauge)
        .run(ControlPlane.INSTALL_TIME)
        .ok();
    assertThat(gauge.lines().toList()).doesNotHaveDuplicates();
    assertThat(gauge.contains("status_phase=\"a\\\"b\\\\c\\nd\te\""))
        .isEqualTo(query.matches(".*(By|fields)=[^&]*status.phase.*"));
  }

  private static Asked anyRequest() {
    Caller caller = dice.any(callers);
    boolean manyKinds = dice.oneIn(2);
    Crd kind = dice.any(kinds);
    String namespace = dice.oneIn(4) && !kind.equals(zones) ? dice.any(namespaces) : "";
    boolean isWildcard = manyKinds && dice.oneIn(2);
    List<String> scope = new ArrayList<>();
    if (!caller.equals(callers.get(0)) || dice.oneIn(2)) {
      scope.addAll(List.of("allowedOnly", "true"));
    }
    if (manyKinds) {
      scope.addAll(
          List.of("resources", isWildcard ? "*." + group : widgets.name() + "," + kind.name()));
      scope.addAll(namespace.isEmpty() ? List.of() : List.of("namespace", namespace));
    }
    Predicate<JsonNode> reach =
        caller
            .mayList()
            .and(object -> isWildcard || isOf(object, kind) || (manyKinds && isOf(object, widgets)))
            .and(object -> namespace.isEmpty() || isIn(object, namespace));
    return new Asked(
        caller,
        manyKinds ? MANY : kind.path(namespace),
        scope,
        reach,
        new ReferenceQuery(dice, now, manyKinds));
  }

  private static void write() {
    for (Crd kind : kinds) {
      int i = dice.below(OBJECTS);
      String namespace = namespaceOf(kind, i);
      kind.delete(namespace, "o" + i);
      String version = Json.version(kind.create(namespace, "o" + i, anyBody()));
      skim.api()
          .withToken(cluster.adminToken())
          .getCaughtUp(kind.path(namespace), "resourceVersion", version)
          .ok();
    }
  }

  private static Object anyBody() {
    // Half a day off every bound, so that no answer depends on how long the test takes.
    OffsetDateTime time =
        now.plus(24L * dice.below(8) - 84, ChronoUnit.HOURS)
            .atOffset(ZoneOffset.ofHours(dice.below(3)));
    List<Object> conditions =
        List.of(
            Map.of("type", "Synced", "status", "True"),
            Map.of(
                "type",
                dice.any(List.of("Ready", "Ready", "Other")),
                "status",
                dice.any(List.of("True", "False", "Unknown"))));
    ObjectNode body = Json.MAPPER.createObjectNode();
    perhaps(body.withObject("/metadata/labels"), "team", List.of("red", "blue", "green"));
    perhaps(body.withObject("/spec"), "replicas", List.of(0, 1, 2, "2", 3, 10));
    perhaps(body.withObject("/spec"), "memory", List.of("512Mi", "1Gi", "1024Mi", "2G", 1 << 30));
    perhaps(
        body.withObject("/spec"), "tags", List.of(List.of("a"), List.of("c", "b"), List.of("c")));
    perhaps(body.withObject("/status"), "phase", ReferenceQuery.PHASES);
    perhaps(
        body.withObject("/status"),
        "notAfter",
        List.of(time.format(DateTimeFormatter.ISO_OFFSET_DATE_TIME)));
    perhaps(body.withObject("/status"), "conditions", List.of(conditions));
    if (dice.oneIn(25)) {
      body.withObject("/status").put("rare", "yes");
    }
    return body;
  }

  private static void perhaps(ObjectNode parent, String key, List<?> choices) {
    if (!dice.oneIn(5)) {
      parent.set(key, Json.MAPPER.valueToTree(dice.any(choices)));
    }
  }

  private static String namespaceOf(Crd kind, int i) {
    return kind.equals(zones) ? "" : namespaces.get(i % namespaces.size());
  }

  private static boolean isIn(JsonNode object, String namespace) {
    return object.at("/metadata/namespace").asText().equals(namespace);
  }

  private static boolean isOf(JsonNode object, Crd kind) {
    return object.path("kind").asText().equals(kind.kind());
  }
}
