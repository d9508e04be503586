package dev.kubeskim.query;

import dev.kubeskim.json.FieldPath;
import java.util.List;

/**
 * What an answer must warn of, because of the views that it comes from.
 *
 * @param absentPaths see {@link AbsentPaths}
 * @param isMidway see {@link ReadScope#isChangingNamespaces}
 */
public record Caveats(List<FieldPath> absentPaths, boolean isMidway) {}
