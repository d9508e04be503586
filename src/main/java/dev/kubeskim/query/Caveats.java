package dev.kubeskim.query;

import dev.kubeskim.json.FieldPath;
import java.util.List;

/**
 * What an answer must warn of, because of the views that it comes from.
 *
 * @param absentPaths see {@link AbsentPaths}
 * @param isMidway see {@link ReadScope#isChangingNamespaces}
 */
public record Caveats(List<FieldPath> absentPaths, boolean isMidway) {
  private static final Caveats NONE = new Caveats(List.of(), false);

  /**
   * Most reads have none, and share that, since a watch keeps its own for as long as it is open.
   */
  public static Caveats of(List<FieldPath> absentPaths, boolean isMidway) {
    return absentPaths.isEmpty() && !isMidway ? NONE : new Caveats(absentPaths, isMidway);
  }
}
