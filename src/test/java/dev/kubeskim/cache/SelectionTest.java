package dev.kubeskim.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectionTest {
  private static final List<String> NAMESPACES = List.of("a", "a-b", "a0", "ab", "b");

  /** {@code serial} has more values than a plan will merge. */
  private static final List<String> LABEL_TERMS =
      List.of(
          "tier=1",
          "tier=",
          "tier in (1,2,9)",
          "tier!=2",
          "tier",
          "!tier",
          "tier>1",
          "tiers<3",
          "tiers notin (1,)",
          "serial",
          "serial>5000",
          "unused");

  private static final List<String> FIELD_TERMS =
      List.of(
          "spec.hosts=1",
          "spec.hosts=",
          "spec.hosts!=2",
          "spec.ports[name=1].number=2",
          "spec.ports.number=2",
          "metadata.name=n7",
          "metadata.name!=n7",
          "metadata.namespace=a");

  private final Random random = new Random(1);
  private final List<Widgets> stores = List.of(widgets(), widgets());

  /** By {@code namespace/name}, which is the order of a list. */
  private final NavigableMap<String, StoredObject> model = new TreeMap<>();

  @BeforeEach
  void list() {
    for (int i = 0; i < 1500; i++) {
      ObjectKey key = anyKey();
      model.put(text(key), storeOf(key.namespace()).transform(key, anyBody()));
    }
    for (Widgets store : stores) {
      store.list(
          model.values().stream().filter(each -> storeOf(each.namespace()).equals(store)).toList());
    }
  }

  @Test
  void findsWhatAScanFindsAfterEveryWrite() {
    for (int step = 0; step < 2000; step++) {
      write();
      Filter filter =
          filter(
              random.nextBoolean() ? null : any(NAMESPACES), some(LABEL_TERMS), some(FIELD_TERMS));
      ObjectKey after = random.nextBoolean() ? null : anyKey();

      assertThat(found(new Selection(views(), filter, after)))
          .as("%s after %s", filter, after)
          .isEqualTo(scan(filter, after));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a | ''            | ''
            | tier=1        | ''
          a | tier in (1,2) | ''
            | tier          | ''
            | tier>1        | ''
            | tier,tier=2   | ''
            | tier!=9       | spec.hosts=1
            | ''            | spec.ports[name=1].number=2
            | ''            | metadata.name=n7
          """)
  void anIndexLeavesOnlyMatchesToBeTested(String namespace, String labels, String fields) {
    for (int step = 0; step < 300; step++) {
      write();
    }
    Filter filter = filter(namespace, labels, fields);

    assertThat(new Selection(views(), filter, null).candidates())
        .isPositive()
        .isEqualTo(scan(filter, null).size());
  }

  @Test
  void knowsTheBytesOfItsOwnCandidatesRatherThanOfAverageOnes() {
    for (String namespace : NAMESPACES) {
      Filter filter = filter(namespace, "tier in (1,2)", "");
      long bytes = scan(filter, null).stream().mapToLong(object -> object.json().length).sum();

      Selection selection = new Selection(views(), filter, null);

      assertThat(selection.readsAtMost(bytes)).isTrue();
      assertThat(selection.readsAtMost(bytes - 1)).isFalse();
    }
  }

  @Test
  void aViewIsUntouchedByLaterWrites() {
    Filter filter = filter(null, "tier=1", "");
    List<View> earlier = views();
    List<StoredObject> expected = scan(filter, null);

    for (int step = 0; step < 500; step++) {
      write();
    }

    assertThat(found(new Selection(earlier, filter, null)))
        .isEqualTo(expected)
        .isNotEqualTo(scan(filter, null));
  }

  private void write() {
    ObjectKey key = anyKey();
    Widgets store = storeOf(key.namespace());
    if (random.nextInt(3) == 0) {
      store.delete(key);
      model.remove(text(key));
    } else {
      StoredObject object = store.transform(key, anyBody());
      store.put(object);
      model.put(text(key), object);
    }
  }

  private List<StoredObject> scan(Filter filter, ObjectKey after) {
    return model.tailMap(after == null ? "" : text(after), false).values().stream()
        .filter(filter::matches)
        .toList();
  }

  private List<View> views() {
    return stores.stream().map(widgets -> widgets.store().view()).toList();
  }

  private Widgets storeOf(String namespace) {
    return stores.get(NAMESPACES.indexOf(namespace) % stores.size());
  }

  private ObjectKey anyKey() {
    return new ObjectKey(any(NAMESPACES), "n" + random.nextInt(200));
  }

  private Object anyBody() {
    List<String> values = List.of("", "1", "2", "3");
    Map<String, String> labels = new HashMap<>(Map.of("serial", "" + random.nextInt(10_000)));
    List<String> hosts = new ArrayList<>();
    List<Object> ports = new ArrayList<>();
    for (int i = random.nextInt(4); i > 0; i--) {
      labels.put(any(List.of("tier", "tiers", "tie")), any(values));
      hosts.add(any(values));
      ports.add(Map.of("name", any(values), "number", random.nextInt(3)));
    }
    return Map.of(
        "metadata", Map.of("labels", labels), "spec", Map.of("hosts", hosts, "ports", ports));
  }

  private String some(List<String> terms) {
    return String.join(",", Stream.generate(() -> any(terms)).limit(random.nextInt(3)).toList());
  }

  private String any(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static Widgets widgets() {
    return new Widgets(
        new Retention(List.of(), List.of(), true), "spec.hosts,spec.ports[name=1].number");
  }

  private static Filter filter(String namespace, String labels, String fields) {
    return new Filter(namespace, LabelSelector.parse(labels), FieldSelector.parse(fields));
  }

  private static List<StoredObject> found(Selection selection) {
    return StreamSupport.stream(selection.spliterator(), false).toList();
  }

  private static String text(ObjectKey key) {
    return key.namespace() + "/" + key.name();
  }
}
