package dev.kubeskim.kubeconfig;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import java.util.Iterator;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.MarkedYAMLException;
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
    LoaderOptions loading = new LoaderOptions();
    DumperOptions unused = new DumperOptions();
    Yaml yaml =
        new Yaml(
            new SafeConstructor(loading),
            new Representer(unused),
            unused,
            loading,
            new WithoutTimestamps());
    // JSON may be indented with tabs, and YAML may not.
    String spaced = text.stripLeading().startsWith("{") ? text.replace('\t', ' ') : text;
    try {
      Iterator<Object> documents = yaml.loadAll(spaced).iterator();
      return documents.hasNext() ? JsonValue.of(Json.encode(documents.next())) : JsonValue.MISSING;
    } catch (RuntimeException e) {
      String place =
          e instanceof MarkedYAMLException marked && marked.getProblemMark() != null
              ? ", at line " + (marked.getProblemMark().getLine() + 1)
              : "";
      throw new IllegalArgumentException("it is neither YAML nor JSON" + place);
    }
  }
}
