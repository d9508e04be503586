package dev.kubeskim.config;

import static java.util.stream.Collectors.joining;

import java.io.StringReader;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * Turns YAML into the keys and values that a properties file would have.
 *
 * <p>SmallRye Config's own YAML source would change some settings in silence. It reads the
 * namespace {@code no} as {@code false}, hides a key such as {@code skim.heartbeat} in quotes, lets
 * the second of two equal keys win, and passes over a document that is not a mapping.
 */
record YamlSettings(Path file, BiConsumer<String, String> settings) {
  /** An alias can make a node contain itself. */
  private static final int MAX_DEPTH = 50;

  /** A Kubernetes manifest is passed over, unless the file was {@code named} as settings. */
  void read(String text, boolean named) {
    LoaderOptions options = new LoaderOptions();
    options.setMergeOnCompose(true);
    Yaml yaml = new Yaml(options);
    try {
      yaml.parse(new StringReader(text)).forEach(this::refuseTag);
      for (Node document : yaml.composeAll(new StringReader(text))) {
        if (document instanceof MappingNode mapping) {
          if (!isManifest(mapping)) {
            flatten("", mapping, 0);
          } else if (named) {
            throw wrong(mapping.getStartMark(), "this is a Kubernetes manifest, not settings");
          }
        } else if (!document.getTag().equals(Tag.NULL)) {
          throw wrong(document.getStartMark(), "expected keys and values, as in \"skim:\"");
        }
      }
    } catch (MarkedYAMLException e) {
      // The whole message has several lines, and quotes the file, which may have passwords.
      boolean alias = (e.getContext() + e.getProblem()).contains("alias");
      String hint = alias ? "; put a value that begins with * in quotes" : "";
      throw wrong(e.getProblemMark(), "not valid YAML: " + e.getProblem() + hint);
    } catch (YAMLException e) {
      throw wrong(null, "not valid YAML: " + e.getMessage());
    }
  }

  /** To YAML, the selector {@code !legacy} is a tag on an empty value. */
  private void refuseTag(Event event) {
    if (event instanceof ScalarEvent scalar
        && scalar.getTag() != null
        && !scalar.getTag().equals(Tag.STR.getValue())) {
      throw wrong(scalar.getStartMark(), "put a value that begins with ! in quotes");
    }
  }

  private boolean isManifest(MappingNode document) {
    List<String> keys = document.getValue().stream().map(this::name).toList();
    return keys.containsAll(Set.of("apiVersion", "kind")) && !keys.contains("skim");
  }

  private void flatten(String key, Node node, int depth) {
    if (depth > MAX_DEPTH) {
      throw wrong(node.getStartMark(), "it is nested too deeply");
    }
    if (node instanceof MappingNode mapping) {
      if (mapping.getValue().isEmpty()) {
        refuseIfUnsetMeansAll(key);
      } else if (key.matches("skim\\.resources\\..+\\.(namespace|label|field)-selector")) {
        throw new SettingsException(key, "write it as text, as in \"team=shop,tier!=test\"");
      }
      for (NodeTuple entry : mapping.getValue()) {
        flatten(child(key, name(entry)), entry.getValueNode(), depth + 1);
      }
    } else if (node instanceof SequenceNode sequence) {
      List<Node> items = sequence.getValue();
      if (items.stream().allMatch(ScalarNode.class::isInstance)) {
        add(key, list(key, items));
      } else {
        for (int i = 0; i < items.size(); i++) {
          flatten(key + "[" + i + "]", items.get(i), depth + 1);
        }
      }
    } else {
      add(key, text(node));
    }
  }

  private void add(String key, String value) {
    if (key.equals("skim") && !value.isEmpty()) {
      throw new SettingsException(key, "expected keys below it, such as resources");
    }
    settings.accept(key, value);
  }

  /** As in Quarkus, the key {@code ~} gives its parent a value. */
  private static String child(String parent, String name) {
    if (parent.isEmpty() || name.isEmpty()) {
      return parent + name;
    }
    // Quarkus wants a name of the user's, such as a log category, in quotes if it has dots.
    boolean quoted = parent.startsWith("quarkus.") && name.contains(".") && !name.contains("\"");
    return parent + "." + (quoted ? '"' + name + '"' : name);
  }

  private static String list(String key, List<Node> nodes) {
    List<String> items = nodes.stream().map(YamlSettings::text).toList();
    if (items.isEmpty()) {
      refuseIfUnsetMeansAll(key);
    }
    if (key.startsWith("skim.") && items.stream().anyMatch(String::isBlank)) {
      throw new SettingsException(key, "an item of the list is empty; remove it");
    }
    // The commas in a selector or a field path are part of its grammar, and need no escape.
    boolean escaped = !key.startsWith("skim.resources.");
    return items.stream()
        .map(item -> escaped ? item.replaceAll("[\\\\,]", "\\\\$0") : item)
        .collect(joining(","));
  }

  /** No value would mean every namespace or field, which is the opposite of an empty list. */
  private static void refuseIfUnsetMeansAll(String key) {
    if (key.matches("skim\\..*\\.(namespaces|namespace-selector|keep)")) {
      throw new SettingsException(key, "the list is empty; remove the key if all are meant");
    }
  }

  private String name(NodeTuple entry) {
    if (entry.getKeyNode() instanceof ScalarNode key) {
      return key.getValue().equals("~") ? "" : key.getValue();
    }
    throw wrong(entry.getKeyNode().getStartMark(), "a key must be plain text");
  }

  /** A scalar as it is written, whatever type YAML would give it. */
  private static String text(Node scalar) {
    return scalar.getTag().equals(Tag.NULL) ? "" : ((ScalarNode) scalar).getValue();
  }

  private SettingsException wrong(@Nullable Mark at, String problem) {
    String line = at == null ? "" : "line " + (at.getLine() + 1) + ": ";
    return new SettingsException(file.toString(), line + problem);
  }
}
