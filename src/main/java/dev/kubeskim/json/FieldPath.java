package dev.kubeskim.json;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A dotted path to a field, such as {@code status.conditions[type=Ready].status}. */
public record FieldPath(List<Step> steps) {
  /** One key, and perhaps a choice among the elements found under it. */
  public record Step(Key key, @Nullable Pick pick) {}

  /** Chooses the elements whose {@code field} has the text {@code value}. */
  public record Pick(Key field, String value) {
    boolean accepts(JsonValue element) {
      return element.isObject() && element.get(field).text().equals(value);
    }
  }

  /**
   * What a path leads to in one object.
   *
   * @param values one for each array element passed through, missing where it lacks the field
   * @param fannedOut whether the path passed through an array without picking from it
   */
  public record Found(List<JsonValue> values, boolean fannedOut) {}

  public FieldPath {
    steps = List.copyOf(steps);
  }

  public static FieldPath of(String... keys) {
    return new FieldPath(Stream.of(keys).map(key -> new Step(new Key(key), null)).toList());
  }

  /** Parses one path, or throws {@link SyntaxException}. */
  public static FieldPath parse(String text) {
    PathReader reader = new PathReader(text.strip());
    FieldPath path = reader.path();
    reader.expectEnd();
    return path;
  }

  /** Parses comma-separated paths, or throws {@link SyntaxException}. */
  public static List<FieldPath> parseList(String text) {
    return PathReader.list(text, PathReader::path);
  }

  /** The paths in a form that does not depend on their order. */
  public static List<String> sortedTexts(List<FieldPath> paths) {
    return paths.stream().map(FieldPath::toString).sorted().distinct().toList();
  }

  public Found find(JsonValue root) {
    // Most paths pass through objects alone, and need no list until their end.
    JsonValue only = root;
    int plain = 0;
    for (; plain < steps.size() && steps.get(plain).pick() == null && !only.isArray(); plain++) {
      only = only.get(steps.get(plain).key());
    }
    List<JsonValue> values = List.of(only);
    boolean fannedOut = false;
    for (int i = plain; i < steps.size(); i++) {
      Step step = steps.get(i);
      List<JsonValue> found = new ArrayList<>(values.size());
      for (JsonValue value : values) {
        fannedOut |= value.isArray();
        for (JsonValue parent : spread(value)) {
          JsonValue child = parent.get(step.key());
          Pick pick = step.pick();
          if (pick == null) {
            found.add(child);
          } else {
            spread(child).stream().filter(pick::accepts).forEach(found::add);
          }
        }
      }
      values = found;
    }
    return new Found(values, fannedOut);
  }

  /**
   * The values that selectors and indexes see: arrays are spread out and objects left out. Where
   * the path leads to nothing there is one missing value.
   */
  public List<JsonValue> scalars(JsonValue root) {
    return scalarsAmong(find(root).values());
  }

  static List<JsonValue> scalarsAmong(List<JsonValue> values) {
    List<JsonValue> scalars = new ArrayList<>(values.size());
    values.forEach(value -> scalars.addAll(spread(value)));
    if (scalars.isEmpty()) {
      return List.of(JsonValue.MISSING);
    }
    scalars.removeIf(JsonValue::isObject);
    return scalars;
  }

  /** The first of the {@link #scalars} that is not null, or else the missing value. */
  public JsonValue first(JsonValue root) {
    for (JsonValue value : scalars(root)) {
      if (!value.isNull()) {
        return value;
      }
    }
    return JsonValue.MISSING;
  }

  /**
   * As a row has it: an array if the path fans out or picks several elements, or else one value.
   */
  public JsonValue cell(JsonValue root) {
    Found found = find(root);
    if (found.fannedOut() || found.values().size() > 1) {
      return JsonValue.of(Json.encode(found.values()));
    }
    return found.values().isEmpty() ? JsonValue.MISSING : found.values().get(0);
  }

  public boolean existsIn(JsonValue root) {
    return find(root).values().stream().anyMatch(JsonValue::exists);
  }

  private static List<JsonValue> spread(JsonValue value) {
    return value.isArray() ? value.elements() : List.of(value);
  }

  /** The paths of the fields that this path's picks read. */
  public List<FieldPath> pickedBy() {
    List<FieldPath> paths = new ArrayList<>();
    for (int i = 0; i < steps.size(); i++) {
      Pick pick = steps.get(i).pick();
      if (pick != null) {
        paths.add(new FieldPath(steps.subList(0, i + 1)).child(pick.field().name()));
      }
    }
    return paths;
  }

  public FieldPath child(String key) {
    List<Step> longer = new ArrayList<>(steps);
    longer.add(new Step(new Key(key), null));
    return new FieldPath(longer);
  }

  /** Whether this path is the other one or lies under it, picks aside. */
  public boolean isWithin(FieldPath other) {
    boolean within = steps.size() >= other.steps.size();
    for (int i = 0; within && i < other.steps.size(); i++) {
      within = steps.get(i).key().equals(other.steps.get(i).key());
    }
    return within;
  }

  /** The path in a form that parses back to it. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    for (Step step : steps) {
      String key = step.key().name();
      if (PathReader.isBare(key)) {
        text.append(text.isEmpty() ? "" : ".").append(key);
      } else {
        text.append('[').append(quoted(key)).append(']');
      }
      Pick pick = step.pick();
      if (pick != null) {
        text.append('[').append(word(pick.field().name()));
        text.append('=').append(word(pick.value())).append(']');
      }
    }
    return text.toString();
  }

  private static String word(String text) {
    return PathReader.isBare(text) ? text : quoted(text);
  }

  private static String quoted(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }
}
