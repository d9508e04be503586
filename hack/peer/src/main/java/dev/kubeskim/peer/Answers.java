package dev.kubeskim.peer;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The shapes of the JSON answers. */
final class Answers {
  private static final String META_V1 = "meta.k8s.io/v1";
  private static final List<Column> COLUMNS =
      List.of(
          new Column("Name", "string", "name"),
          new Column("Version", "string", ""),
          new Column("Phase", "string", ""),
          new Column("Age", "date", ""));

  record ListMeta(String resourceVersion) {}

  record Items(String apiVersion, String kind, ListMeta metadata, List<?> items) {}

  record Identity(String name, String namespace, String uid, String resourceVersion) {}

  record Summary(
      String apiVersion,
      String kind,
      Identity metadata,
      Release.@Nullable Spec spec,
      Release.@Nullable Status status) {}

  @JsonInclude(JsonInclude.Include.ALWAYS)
  record PhaseCount(@JsonProperty("status.phase") @Nullable String phase, long count) {}

  record Table(
      String apiVersion,
      String kind,
      ListMeta metadata,
      List<Column> columnDefinitions,
      List<Row> rows) {}

  record Column(String name, String type, String format) {}

  record Row(List<@Nullable String> cells, PartialObject object) {}

  record PartialObject(String apiVersion, String kind, ObjectMeta metadata) {}

  private Answers() {}

  static Items list(String resourceVersion, List<?> items) {
    return new Items(Release.API_VERSION, "ReleaseList", new ListMeta(resourceVersion), items);
  }

  static Summary summary(Release release) {
    ObjectMeta meta = release.getMetadata();
    var identity =
        new Identity(meta.getName(), meta.getNamespace(), meta.getUid(), meta.getResourceVersion());
    var spec = release.version() == null ? null : new Release.Spec(release.version(), null, null);
    return new Summary(Release.API_VERSION, Release.KIND, identity, spec, release.status());
  }

  static Table table(String resourceVersion, List<Release> releases) {
    Instant now = Instant.now();
    List<Row> rows = releases.stream().map(release -> row(release, now)).toList();
    return new Table(META_V1, "Table", new ListMeta(resourceVersion), COLUMNS, rows);
  }

  private static Row row(Release release, Instant now) {
    ObjectMeta meta = release.getMetadata();
    String age = age(Duration.between(Instant.parse(meta.getCreationTimestamp()), now));
    return new Row(
        Arrays.asList(meta.getName(), release.version(), release.phase(), age),
        new PartialObject(META_V1, "PartialObjectMetadata", meta));
  }

  /** As kubectl shows an age, but in one unit. */
  private static String age(Duration age) {
    if (age.toMinutes() < 2) {
      return age.toSeconds() + "s";
    }
    if (age.toHours() < 3) {
      return age.toMinutes() + "m";
    }
    return age.toDays() < 2 ? age.toHours() + "h" : age.toDays() + "d";
  }
}
