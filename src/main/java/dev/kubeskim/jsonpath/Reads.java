package dev.kubeskim.jsonpath;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.PathReader;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Works out which fields a path depends on, so that a column on a trimmed one can be left out. */
final class Reads {
  /** Unions multiply the fields that a path is at. Past this many, it reads all below them. */
  private static final int MAX_FIELDS = 64;

  private final Set<FieldPath> reads = new LinkedHashSet<>();

  private Reads() {}

  static List<FieldPath> of(List<List<Step>> actions) {
    Reads all = new Reads();
    actions.forEach(action -> all.read(action, List.of(FieldPath.of())));
    return List.copyOf(all.reads);
  }

  private void read(List<Step> steps, List<FieldPath> start) {
    reads.addAll(follow(steps, start));
  }

  /** The fields at which the steps end. Those that they test or search on the way are noted. */
  private List<FieldPath> follow(List<Step> steps, List<FieldPath> start) {
    List<FieldPath> fields = start;
    for (Step step : steps) {
      if (step instanceof Step.Field field) {
        fields = fields.stream().map(parent -> child(parent, field)).toList();
      } else if (step instanceof Step.Exists exists) {
        read(exists.operand(), fields);
      } else if (step instanceof Step.Filter filter) {
        readOperand(filter.left(), fields);
        readOperand(filter.right(), fields);
      } else if (step instanceof Step.Union union && fields.size() <= MAX_FIELDS) {
        Set<FieldPath> ends = new LinkedHashSet<>();
        for (List<Step> branch : union.branches()) {
          ends.addAll(follow(branch, fields));
        }
        fields = new ArrayList<>(ends);
      } else if (!(step instanceof Step.Slice)) {
        reads.addAll(fields);
        return List.of();
      }
    }
    return fields;
  }

  /** No setting names a longer path than the limit, so steps past it change nothing. */
  private static FieldPath child(FieldPath parent, Step.Field field) {
    return parent.steps().size() < PathReader.MAX_STEPS ? parent.child(field.key().name()) : parent;
  }

  private void readOperand(List<Step> operand, List<FieldPath> elements) {
    if (operand.isEmpty() || !(operand.get(0) instanceof Step.Literal)) {
      read(operand, elements);
    }
  }
}
