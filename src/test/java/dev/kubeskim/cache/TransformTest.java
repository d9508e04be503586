package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransformTest {
  private static final ObjectKey FIRST = new ObjectKey("default", "first");
  private static final ObjectKey SECOND = new ObjectKey("default", "second");

  private final Widgets widgets =
      new Widgets(
          new Retention(
              FieldPath.parseList("spec,metadata.annotations,metadata.managedFields"),
              FieldPath.parseList("spec.items.dropped"),
              true),
          "spec.items.kept");

  @Test
  void nothingUntrimmedIsReachableFromTheCacheItsIndexesOrItsLog() throws Exception {
    widgets.list(List.of(widgets.transform(FIRST, body("listed"))));
    widgets.put(widgets.transform(FIRST, body("modified")));
    widgets.put(widgets.transform(SECOND, body("deleted")));
    widgets.delete(SECOND);

    assertThat(textReachableFrom(widgets.store()))
        .contains("kept-listed", "kept-modified", "kept-deleted")
        .doesNotContain("TRIMMED");
  }

  @Test
  void listenersAreToldOnlyOnceTheTrimmedObjectCanBeRead() {
    widgets.list(List.of());
    List<String> seen = new ArrayList<>();
    Store store = widgets.store();
    store.subscribe(
        () -> seen.add(new String(store.view().snapshot().get("default", "first").json(), UTF_8)));

    widgets.put(widgets.transform(FIRST, body("added")));

    assertThat(seen).singleElement().asString().contains("kept-added").doesNotContain("TRIMMED");
  }

  @Test
  void anObjectHasTheSameContentWhetherOrNotItCameWithItsType() {
    StoredObject bare = widgets.transform(FIRST, "{'spec': 1}");
    StoredObject typed =
        widgets.transform(FIRST, "{'spec': 1, 'kind': 'Widget', 'apiVersion': 'example.com/v1'}");

    assertThat(ObjectMeta.equalApartFromVersion(bare.json(), typed.json())).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "7",
        "[]",
        "{}",
        "{'metadata':[]}",
        "{'metadata':{'name':'a'}}",
        "{'metadata':[{'name':'a','resourceVersion':'1'}]}"
      })
  void whatHasNoNameAndVersionIsRefused(String json) {
    Store store = widgets.store();
    widgets.list(List.of());
    byte[] received = json.replace('\'', '"').getBytes(UTF_8);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> store.resource().transform().apply(store.view().type(), received))
        .withMessageContaining("no name");
  }

  private static String body(String mark) {
    return """
        {'metadata': {
           'managedFields': [{'manager': 'TRIMMED'}],
           'annotations': {'kubectl.kubernetes.io/last-applied-configuration': 'TRIMMED'}},
         'spec': {'items': [{'kept': 'kept-%s', 'dropped': 'TRIMMED'}]},
         'status': {'TRIMMED': 'TRIMMED'}}
        """
        .formatted(mark);
  }

  /** Every string and byte array that the root keeps alive. */
  private static String textReachableFrom(Object root) throws IllegalAccessException {
    StringBuilder text = new StringBuilder();
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    List<Object> pending = new ArrayList<>(List.of(root));
    while (!pending.isEmpty()) {
      Object next = pending.remove(pending.size() - 1);
      if (next instanceof byte[] bytes) {
        text.append(new String(bytes, UTF_8));
      } else if (next instanceof CharSequence characters) {
        text.append(characters);
      } else if (next != null && seen.add(next)) {
        pending.addAll(referents(next));
      }
    }
    return text.toString();
  }

  /** The JDK's fields are closed to reflection, so its containers are read from outside. */
  private static Collection<?> referents(Object object) throws IllegalAccessException {
    if (object instanceof Object[] array) {
      return Arrays.asList(array);
    } else if (object instanceof Collection<?> elements) {
      return elements;
    } else if (object instanceof Map<?, ?> map) {
      return List.of(map.keySet(), map.values());
    } else if (object instanceof AtomicReferenceArray<?> ring) {
      return IntStream.range(0, ring.length()).mapToObj(ring::get).toList();
    }
    List<Object> values = new ArrayList<>();
    for (Field field : object.getClass().getDeclaredFields()) {
      if (!Modifier.isStatic(field.getModifiers())
          && !field.getType().isPrimitive()
          && field.trySetAccessible()) {
        values.add(field.get(object));
      }
    }
    return values;
  }
}
