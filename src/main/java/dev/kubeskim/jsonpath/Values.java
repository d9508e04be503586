package dev.kubeskim.jsonpath;

import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.Outline;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The values that one step hands to the next. An object can have hundreds of thousands of parts, so
 * each is held as its offset alone.
 */
final class Values extends AbstractList<Value> {
  private static final int MAX_SIZE = 1 << 20;

  private final Outline object;

  /** Literals and bytes, which have no offset. A place of {@code ~i} stands for the i-th. */
  private final List<Value> others = new ArrayList<>();

  private int[] places = new int[2];
  private int size;

  Values(Outline object) {
    this.object = object;
  }

  /** Adds a part of the object. */
  void append(JsonValue part) {
    place(part.start());
  }

  void append(Value value) {
    if (object.holds(value.json())) {
      append(value.json());
    } else {
      place(~others.size());
      others.add(value);
    }
  }

  private void place(int place) {
    if (size == MAX_SIZE) {
      throw new Search.OverLimit();
    }
    if (size == places.length) {
      places = Arrays.copyOf(places, 2 * size);
    }
    places[size++] = place;
  }

  @Override
  public Value get(int index) {
    int place = places[index];
    return place >= 0 ? Value.of(object.at(place)) : others.get(~place);
  }

  @Override
  public int size() {
    return size;
  }
}
