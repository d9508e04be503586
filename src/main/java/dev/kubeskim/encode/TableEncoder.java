package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.CacheShape;
import dev.kubeskim.json.Document;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.Outline;
import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.request.Query;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code Table} that kubectl prints, with the CRD's printer columns. */
final class TableEncoder implements Encoder {
  private static final ResourceType.PrinterColumn NAME =
      new ResourceType.PrinterColumn(
          "Name", "string", "name", "The object's name.", 0, ".metadata.name");
  private static final byte[] TAIL = "]}\n".getBytes(UTF_8);

  private final String includeObject;
  private final List<TableColumn> columns = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();

  TableEncoder(Query query, CacheShape shape, ResourceType type) {
    this.includeObject = query.includeObject();
    columns.add(new TableColumn(NAME));
    for (ResourceType.PrinterColumn definition :
        type.columns().isEmpty() ? List.of(ResourceType.PrinterColumn.AGE) : type.columns()) {
      TableColumn column;
      try {
        column = new TableColumn(definition);
      } catch (SyntaxException e) {
        // The apiserver stores such a CRD, and ends its Tables before this column too.
        warnings.add(
            "column %s and any after it are left out: its JSONPath does not parse: %s"
                .formatted(definition.name(), e.getMessage()));
        break;
      }
      String problem = column.problem(shape);
      if (problem == null) {
        columns.add(column);
      } else {
        warnings.add("column " + definition.name() + " is left out: " + problem);
      }
    }
  }

  @Override
  public byte[] head(ListMeta meta) {
    return head(meta, true);
  }

  private byte[] head(ListMeta meta, boolean withDefinitions) {
    byte[] definitions =
        Json.encode(
            withDefinitions ? columns.stream().map(TableColumn::definition).toList() : null);
    String start = "{\"kind\":\"Table\",\"apiVersion\":\"meta.k8s.io/v1\",\"metadata\":";
    byte[] before = (start + meta.toJson() + ",\"columnDefinitions\":").getBytes(UTF_8);
    return Json.concat(before, definitions, ",\"rows\":[".getBytes(UTF_8));
  }

  /** A table of one row, or of none, for a watch event. */
  byte[] event(long version, byte[] row, boolean withDefinitions) {
    return Json.concat(head(ListMeta.at(version), withDefinitions), row, new byte[] {']', '}'});
  }

  @Override
  public byte[] item(byte[] object) {
    return row(object).bytes();
  }

  @Override
  public Item prepare(Document object) {
    return row(object.json());
  }

  @Override
  public List<?> recipe() {
    return List.of(includeObject, columns.stream().map(TableColumn::column).toList());
  }

  private TableRow row(byte[] object) {
    Outline outline = new Outline(object);
    List<@Nullable Object> cells = new ArrayList<>();
    columns.forEach(column -> cells.add(column.cell(outline)));
    byte[] included =
        switch (includeObject) {
          case "None" -> JsonValue.MISSING.bytes();
          case "Object" -> object;
          default -> ObjectEncoder.metadataOf(object);
        };
    return new TableRow(cells, included);
  }

  @Override
  public byte[] tail() {
    return TAIL;
  }

  /** Ages change with the clock. */
  @Override
  public boolean isTagged() {
    return false;
  }

  @Override
  public int effort() {
    return 256;
  }

  @Override
  public List<String> warnings() {
    return warnings;
  }
}
