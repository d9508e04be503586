package dev.kubeskim.json;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A copy of what {@link FieldPath#cell} gives. It keeps no object alive, and can be a key. */
public final class Cell {
  private final byte[] json;
  private final int hash;

  public Cell(JsonValue value) {
    this.json = value.bytes();
    this.hash = Arrays.hashCode(json);
  }

  public JsonValue value() {
    return JsonValue.of(json);
  }

  /** The path's {@link FieldPath#scalars}. */
  public List<JsonValue> scalars() {
    return FieldPath.scalarsAmong(List.of(value()));
  }

  public int length() {
    return json.length;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Cell cell && Arrays.equals(json, cell.json);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
