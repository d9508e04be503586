package dev.kubeskim.jsonpath;

import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.Key;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** One piece of a path. It takes all that the step before it found. */
sealed interface Step {
  /** What this step finds, or a {@link Failure}. */
  Values apply(Values input, Search search);

  /** {@code .name}. It passes over whatever is not a map with that key, lists included. */
  record Field(Key key) implements Step {
    @Override
    public Values apply(Values input, Search search) {
      Values found = search.none();
      for (Value value : input) {
        JsonValue member = search.object().get(value.json(), key);
        if (member.exists()) {
          found.append(member);
        }
        search.spend(1);
      }
      return found;
    }
  }

  /** {@code .*}: a map's values, a list's elements, or a string's bytes. */
  record Wildcard() implements Step {
    private static final List<Value> BYTES =
        LongStream.range(0, 256).mapToObj(Value::ofInt).toList();

    @Override
    public Values apply(Values input, Search search) {
      Values found = search.none();
      for (Value value : input) {
        if (value.type() == Value.Type.STRING) {
          for (byte b : value.bytes()) {
            found.append(BYTES.get(Byte.toUnsignedInt(b)));
          }
        } else {
          search.object().forEachChild(value.json(), found::append);
        }
        search.spend(1);
      }
      return found;
    }
  }

  /** {@code ..}: each value and all inside it, but only those that have parts themselves. */
  record Descent() implements Step {
    @Override
    public Values apply(Values input, Search search) {
      Values found = search.none();
      for (Value value : input) {
        if (hasParts(value.json())) {
          found.append(value);
          search
              .object()
              .forEachDescendant(
                  value.json(),
                  part -> {
                    if (hasParts(part)) {
                      found.append(part);
                    }
                  });
        }
        search.spend(1);
      }
      return found;
    }

    private static boolean hasParts(JsonValue json) {
      return (json.isObject() || json.isArray() || json.isString()) && !json.isEmpty();
    }
  }

  /**
   * {@code [start:end:stride]}. A negative bound counts from the list's end, and a null {@code end}
   * is that end. It passes over null, and fails on a bound outside the list.
   */
  record Slice(long start, @Nullable Long end, long stride) implements Step {
    /** {@code [index]}. */
    static Slice at(long index) {
      return new Slice(index, index == -1 ? null : index + 1, 1);
    }

    @Override
    public Values apply(Values input, Search search) {
      Values found = search.none();
      for (Value value : input) {
        if (value.type() == Value.Type.NIL) {
          continue;
        }
        if (value.type() != Value.Type.SLICE) {
          throw new Failure(input);
        }
        Values elements = search.none();
        search.object().forEachChild(value.json(), elements::append);
        search.spend(1);
        int size = elements.size();
        long from = start < 0 ? start + size : start;
        long to = end == null ? size : end < 0 ? end + size : end;
        if (from == to) {
          // In client-go an empty range ends the step, so the lists after this one are not read.
          break;
        }
        if (from < 0 || from > to || to > size || stride <= 0) {
          throw new Failure(input);
        }
        for (long i = from; i < to; i += Math.min(stride, size)) {
          found.append(elements.get((int) i));
        }
      }
      return found;
    }
  }

  /** {@code [a,b]}: all that the first branch finds, and then all that the next one does. */
  record Union(List<List<Step>> branches) implements Step {
    @Override
    public Values apply(Values input, Search search) {
      Values found = search.none();
      try {
        for (List<Step> branch : branches) {
          search.follow(branch, input).forEach(found::append);
        }
      } catch (Failure e) {
        throw new Failure(input);
      }
      return found;
    }
  }

  /** {@code [?(@.a)]}: the elements in which the operand finds anything, even null or false. */
  record Exists(List<Step> operand) implements Step {
    @Override
    public Values apply(Values input, Search search) {
      Values found = search.none();
      forEachElement(
          input,
          search,
          element -> {
            if (finds(search.only(Value.of(element)), search)) {
              found.append(element);
            }
          });
      return found;
    }

    private boolean finds(Values element, Search search) {
      try {
        return !search.follow(operand, element).isEmpty();
      } catch (Failure failure) {
        return failure.holdsValues();
      }
    }
  }

  /** {@code [?(@.a=="b")]}. It passes over an element in which either side finds nothing. */
  record Filter(List<Step> left, Operator operator, List<Step> right) implements Step {
    @Override
    public Values apply(Values input, Search search) {
      Values found = search.none();
      forEachElement(
          input,
          search,
          element -> {
            Value a = side(left, element, input, search);
            Value b = a == null ? null : side(right, element, input, search);
            if (a == null || b == null) {
              return;
            }
            if (!operator.takes(a, b)) {
              throw new Failure(found);
            }
            search.spend((a.json().end() - a.json().start()) / Long.BYTES);
            search.spend((b.json().end() - b.json().start()) / Long.BYTES);
            if (operator.holds(a, b)) {
              found.append(element);
            }
          });
      return found;
    }

    private static @Nullable Value side(
        List<Step> operand, JsonValue element, Values input, Search search) {
      Values values;
      try {
        values = search.follow(operand, search.only(Value.of(element)));
      } catch (Failure e) {
        throw new Failure(input);
      }
      if (values.size() > 1) {
        throw new Failure(input);
      }
      return values.isEmpty() ? null : values.get(0);
    }
  }

  /** Filters fail on anything but a list, even on null. */
  private static void forEachElement(Values input, Search search, Consumer<JsonValue> visitor) {
    for (Value value : input) {
      if (value.type() != Value.Type.SLICE) {
        throw new Failure(input);
      }
      search.object().forEachChild(value.json(), visitor);
      search.spend(1);
    }
  }

  /** A number or a boolean stands in for each value found. Quoted text is found exactly once. */
  record Literal(Value value) implements Step {
    @Override
    public Values apply(Values input, Search search) {
      Values found = search.none();
      for (int i = value.type() == Value.Type.STRING ? 1 : input.size(); i > 0; i--) {
        found.append(value);
      }
      return found;
    }
  }

  /**
   * A bare word, which parses and always fails. A template's {@code range} and {@code end} are no
   * exception: a loop leaves client-go's parsed path broken, so that only the first object that an
   * apiserver prints with it has a cell.
   */
  record Word(String text) implements Step {
    @Override
    public Values apply(Values input, Search search) {
      throw new Failure(text.equals("end") ? search.none() : input);
    }
  }
}
