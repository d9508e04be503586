package dev.kubeskim.request;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.PathReader;
import dev.kubeskim.meta.StatusException;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How objects are counted: by their values at some paths, or with no paths all together. Each group
 * becomes a row, which the later stages treat as they would an object. A row has its values under
 * their positions, as in <code>{"0":"blue","1":null,"count":7}</code>.
 */
public record Grouping(List<Column> keys) {
  public static final String COUNT_KEY = "count";
  public static final FieldPath COUNT = FieldPath.of(COUNT_KEY);

  /** All queries share them, since a held request keeps its own for long. */
  private static final List<FieldPath> POSITIONS =
      IntStream.range(0, PathReader.MAX_PATHS)
          .mapToObj(i -> FieldPath.of(Integer.toString(i)))
          .toList();

  /** The keys, as they are read from a row. */
  List<Column> keysOfRows() {
    return IntStream.range(0, keys.size())
        .mapToObj(i -> new Column(keys.get(i).key(), POSITIONS.get(i), true))
        .toList();
  }

  /** The keys and the count. */
  List<Column> columnsOfRows() {
    return Stream.concat(keysOfRows().stream(), Stream.of(new Column(COUNT_KEY, COUNT, true)))
        .toList();
  }

  /** The order of the rows: as asked for, and then by their values. */
  List<SortKey> orderOfRows(List<SortKey> asked) {
    List<Column> ofRows = keysOfRows();
    return Stream.concat(
            asked.stream().map(key -> new SortKey(inRow(key.path(), ofRows), key.descending())),
            ofRows.stream().map(column -> new SortKey(column.path(), false)))
        .toList();
  }

  private FieldPath inRow(FieldPath asked, List<Column> ofRows) {
    if (asked.equals(COUNT)) {
      return COUNT;
    }
    return IntStream.concat(
            positions(key -> FieldPath.of(key.key()).equals(asked)),
            positions(key -> key.path().equals(asked)))
        .mapToObj(i -> ofRows.get(i).path())
        .findFirst()
        .orElseThrow(
            () ->
                StatusException.badParameter(
                    "sortBy",
                    "groups are sorted by count, or by a path or alias of groupBy, not by "
                        + Json.cite(asked.toString())));
  }

  private IntStream positions(Predicate<Column> test) {
    return IntStream.range(0, keys.size()).filter(i -> test.test(keys.get(i)));
  }
}
