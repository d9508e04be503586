package dev.kubeskim.request;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.PathReader;
import java.util.List;

/** An item of {@code fields}: a path, and the key that its value has in a row. */
public record Column(String key, FieldPath path, boolean aliased) {
  static List<Column> parseList(String text) {
    return PathReader.list(
        text,
        reader -> {
          String alias = reader.alias();
          FieldPath path = reader.path();
          return new Column(alias != null ? alias : path.toString(), path, alias != null);
        });
  }
}
