package dev.kubeskim.query;

import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.Widgets;
import dev.kubeskim.encode.WatchEncoder;
import dev.kubeskim.encode.WatchEvent;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.InterimVersion;
import dev.kubeskim.request.Column;
import dev.kubeskim.request.OutputFormat;
import dev.kubeskim.request.Query;
import dev.kubeskim.request.ReadOptions;
import java.util.List;

/** Watches a store of widgets with no server. */
public final class Cursors {
  private Cursors() {}

  /** A cursor for a watch from a version as a client would send it. */
  public static WatchCursor resuming(
      Store store,
      Filter filter,
      List<Column> columns,
      String version,
      boolean bookmarks,
      Runnable listener) {
    Query query =
        new Query(
            filter,
            "",
            false,
            null,
            List.of(),
            null,
            0,
            OutputFormat.OBJECTS,
            columns,
            null,
            "",
            false);
    var watch = new ReadOptions.Watch(false, false, InterimVersion.is(version), bookmarks, 0);
    var options =
        new ReadOptions(query, null, false, Long.parseLong(version), false, "", 0, 0, false, watch);
    var events = new WatchEncoder(query, store.resource().shape(), Widgets.TYPE, false);
    return new WatchCursor(store, filter.namespace(), options, events, listener);
  }

  /** The event as its client reads it. */
  public static JsonValue line(WatchEvent event) {
    return JsonValue.of(Json.concat(event.pieces().toArray(byte[][]::new)));
  }
}
