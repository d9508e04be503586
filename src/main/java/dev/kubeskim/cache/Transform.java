package dev.kubeskim.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.Key;
import dev.kubeskim.json.PathSet;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/** Turns an object as the apiserver sent it into the only form of it that is ever stored. */
public final class Transform {

  private static final Key NAME = new Key("name");
  private static final Key NAMESPACE = new Key("namespace");
  private static final Key LABELS_KEY = new Key("labels");

  /** A path in one of the settings {@code keep}, {@code drop} and {@code indexes}. */
  public record SettingPath(String setting, FieldPath path) {
    private boolean trims() {
      return !setting.equals("indexes");
    }
  }

  private final @Nullable PathSet keep;
  private final PathSet drop;
  private final List<FieldPath> indexes;
  private final Set<SettingPath> unseen = new CopyOnWriteArraySet<>();

  Transform(ResourceSpec spec) {
    Retention retention = spec.retention();
    this.indexes = spec.indexes();
    this.keep =
        retention.keep().isEmpty()
            ? null
            : PathSet.of(ObjectMeta.ALWAYS_KEPT).with(retention.keep());
    // The type is written anew, so an object has the same bytes whether it came by list or watch.
    this.drop =
        PathSet.of(List.of(FieldPath.of("apiVersion"), FieldPath.of("kind")))
            .with(retention.drop())
            .with(retention.stripped().paths());
    retention.keep().stream()
        .filter(path -> !ObjectMeta.ALWAYS_KEPT.contains(path))
        .forEach(path -> unseen.add(new SettingPath("keep", path)));
    retention.drop().forEach(path -> unseen.add(new SettingPath("drop", path)));
    spec.indexes().forEach(path -> unseen.add(new SettingPath("indexes", path)));
  }

  /** Trims compact JSON, or throws {@link IllegalArgumentException} if it is no object of ours. */
  public StoredObject apply(ResourceType type, byte[] received) {
    if (!JsonValue.of(received).isObject()) {
      throw nameless();
    }
    byte[] trimmed = drop.drop(keep == null ? received : keep.keep(received));
    inspect(received, trimmed);
    return stored(typed(type, trimmed), received.length);
  }

  /** As {@link #apply}, for JSON that it has already trimmed under the same settings. */
  public StoredObject restore(byte[] trimmed, int receivedSize) {
    inspect(trimmed, trimmed);
    return stored(trimmed, receivedSize);
  }

  private static IllegalArgumentException nameless() {
    return new IllegalArgumentException("an object has no name or no resourceVersion");
  }

  private void inspect(byte[] object, byte[] trimmed) {
    if (!ObjectMeta.of(trimmed).get(NAME).isString() || !ObjectMeta.version(trimmed).isString()) {
      throw nameless();
    }
    if (!unseen.isEmpty()) {
      unseen.removeIf(setting -> setting.path().existsIn(JsonValue.of(object)));
    }
  }

  private StoredObject stored(byte[] trimmed, int receivedSize) {
    byte[] json = trimmed;
    JsonValue metadata = ObjectMeta.of(json);
    JsonValue labelsJson = metadata.get(LABELS_KEY);
    Map<String, String> labels = new LinkedHashMap<>();
    if (!readLabels(labelsJson, labels)) {
      json = labelsJson.replacedBy(Json.encode(labels));
    }
    List<Term> known = new ArrayList<>(labels.size());
    // The JVM's table is weak and off the heap, so the strings cost nothing once they are unused.
    labels.forEach((key, value) -> known.add(new Term(key.intern(), value)));
    Term[] terms = known.toArray(Term[]::new);
    String namespace = metadata.get(NAMESPACE).text().intern();
    int indexedValues = 0;
    for (FieldPath path : indexes) {
      indexedValues += path.scalars(JsonValue.of(json)).size();
    }
    String name = metadata.get(NAME).text();
    return new StoredObject(namespace, name, terms, json, receivedSize, indexedValues);
  }

  private static byte[] typed(ResourceType type, byte[] object) {
    String apiVersion = "{\"apiVersion\":" + Json.quote(type.apiVersion());
    byte[] head = (apiVersion + ",\"kind\":" + Json.quote(type.kind())).getBytes(UTF_8);
    byte[] json = Json.concat(head, object);
    json[head.length] = ',';
    return json;
  }

  /** Gathers the labels that count, and says whether they can be served as they are. */
  private static boolean readLabels(JsonValue json, Map<String, String> labels) {
    List<String> odd = new ArrayList<>();
    json.forEachMember(
        (key, value) -> {
          if (value.isString() || value.isNull()) {
            labels.put(key, value.text());
          }
          if (!value.isString()) {
            odd.add(key);
          }
        });
    return odd.isEmpty() && (json.isObject() || json.isNull());
  }

  /** The paths of {@code keep} and {@code drop} that no object has had. */
  public List<String> unmatchedTrimming() {
    return unseen.stream().filter(SettingPath::trims).map(each -> each.path().toString()).toList();
  }

  /** Takes over an earlier {@link #unmatchedTrimming}, since trimmed objects cannot show it. */
  public void matchedAllBut(List<String> unmatched) {
    unseen.removeIf(each -> each.trims() && !unmatched.contains(each.path().toString()));
  }

  /** The configured paths that no object has had. */
  public List<SettingPath> unseen() {
    return List.copyOf(unseen);
  }
}
