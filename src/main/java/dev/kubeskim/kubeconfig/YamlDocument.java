package dev.kubeskim.kubeconfig;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.representer.Representer;
import org.yaml.snakeyaml.resolver.Resolver;

/** Reads YAML or JSON as Kubernetes does: by the rules of YAML 1.1, into JSON's types. */
public final class YamlDocument {
  private static final class WithoutTimestamps extends Resolver {
    @Override
    public void addImplicitResolver(Tag tag, Pattern pattern, String first, int limit) {
      if (!tag.equals(Tag.TIMESTAMP)) {
        super.addImplicitResolver(tag, pattern, first, limit);
      }
    }
  }

  private YamlDocument() {}

  /**
   * The text's first document.
   *
   * @throws IllegalArgumentException whose message quotes nothing, since the text holds secrets
   */
  public static JsonValue parse(String text) {
    try {
      Iterator<Object> documents = yaml().loadAll(spaced(text)).iterator();
      return documents.hasNext() ? JsonValue.of(Json.encode(documents.next())) : JsonValue.MISSING;
    } catch (RuntimeException e) {
      String place =
          e instanceof MarkedYAMLException marked && marked.getProblemMark() != null
              ? ", at line " + (marked.getProblemMark().getLine() + 1)
              : "";
      throw new IllegalArgumentException("it is neither YAML nor JSON" + place);
    }
  }

  /**
   * The text's first document, with {@code entries} set in each mapping where {@code key} has this
   * {@code value}. Other values stay as they are written. Comments are lost.
   */
  public static String setBeside(
      String text, String key, String value, Map<String, String> entries) {
    Yaml yaml = yaml();
    Iterator<Node> documents = yaml.composeAll(new StringReader(spaced(text))).iterator();
    if (!documents.hasNext()) {
      return text;
    }
    Node document = documents.next();
    // An alias can make a node contain itself.
    Set<Node> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Queue<Node> pending = new ArrayDeque<>(List.of(document));
    while (!pending.isEmpty()) {
      Node node = pending.remove();
      if (node instanceof SequenceNode sequence && seen.add(node)) {
        pending.addAll(sequence.getValue());
      } else if (node instanceof MappingNode mapping && seen.add(node)) {
        List<NodeTuple> pairs = mapping.getValue();
        if (pairs.stream()
            .anyMatch(pair -> is(pair.getKeyNode(), key) && is(pair.getValueNode(), value))) {
          entries.forEach((name, replacement) -> set(pairs, name, replacement));
        }
        pairs.forEach(pair -> pending.add(pair.getValueNode()));
      }
    }
    StringWriter written = new StringWriter();
    yaml.serialize(document, written);
    return written.toString();
  }

  private static void set(List<NodeTuple> pairs, String key, String value) {
    pairs.removeIf(pair -> is(pair.getKeyNode(), key));
    pairs.add(new NodeTuple(quoted(key), quoted(value)));
  }

  /** Quotes suit both YAML and JSON, and keep any text from being read as another type. */
  private static Node quoted(String text) {
    return new ScalarNode(Tag.STR, text, null, null, DumperOptions.ScalarStyle.DOUBLE_QUOTED);
  }

  private static boolean is(Node node, String text) {
    return node instanceof ScalarNode scalar && scalar.getValue().equals(text);
  }

  /** JSON may be indented with tabs, and YAML may not. */
  private static String spaced(String text) {
    return text.stripLeading().startsWith("{") ? text.replace('\t', ' ') : text;
  }

  private static Yaml yaml() {
    LoaderOptions loading = new LoaderOptions();
    DumperOptions dumping = new DumperOptions();
    dumping.setSplitLines(false);
    return new Yaml(
        new SafeConstructor(loading),
        new Representer(dumping),
        dumping,
        loading,
        new WithoutTimestamps());
  }
}
