package dev.kubeskim.request;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.PathReader;
import java.util.List;

/** An item of {@code sortBy}. */
public record SortKey(FieldPath path, boolean descending) {
  static List<SortKey> parseList(String text) {
    return PathReader.list(
        text,
        reader -> {
          boolean descending = reader.take("-");
          return new SortKey(reader.path(), descending);
        });
  }
}
