package dev.kubeskim.query;

import dev.kubeskim.cache.View;
import java.util.List;

/**
 * A later page of a list: where it begins, and views that have what the first page was read from.
 *
 * @param ownBytes what the views keep alive because changes were undone to make them
 */
record Page(ContinueToken token, List<View> views, long ownBytes) {}
