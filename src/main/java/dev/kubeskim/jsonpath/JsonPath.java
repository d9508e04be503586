package dev.kubeskim.jsonpath;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Outline;
import dev.kubeskim.json.SyntaxException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A printer column's path, which means what it means to the apiserver, oddities included.
 *
 * <p>The apiserver puts the path in braces and reads it as a kubectl template. So <code>.a}{.b
 * </code> is two <em>actions</em>. The first gives the result, and the others matter only if they
 * fail.
 */
public final class JsonPath {
  private final List<List<Step>> actions;

  private JsonPath(List<List<Step>> actions) {
    this.actions = actions;
  }

  /** Parses a path, or throws {@link SyntaxException}. */
  public static JsonPath parse(String text) {
    return new JsonPath(Parser.actions(text));
  }

  /**
   * The path's first result. It is null if there is none, if the path fails on any part of this
   * object, or if the search is over the limits of a {@link Search}.
   */
  public @Nullable Value first(Outline object) {
    Search search = new Search(object);
    Values root = search.only(Value.of(object.at(0)));
    try {
      Values results = search.follow(actions.get(0), root);
      for (List<Step> later : actions.subList(1, actions.size())) {
        search.follow(later, root);
      }
      return results.isEmpty() ? null : results.get(0);
    } catch (Failure | Search.OverLimit e) {
      return null;
    }
  }

  /** The fields on which the result depends. The empty path stands for the whole object. */
  public List<FieldPath> reads() {
    return Reads.of(actions);
  }
}
