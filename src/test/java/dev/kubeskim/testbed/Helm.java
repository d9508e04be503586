package dev.kubeskim.testbed;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.nio.file.Path;
import java.util.List;

/** A real helm, which knows of no cluster unless it is given one. */
public final class Helm {
  public static final String CHART = "k8s/chart";

  private static final String VERSION = "4.2.0";

  private static Path program;

  private Helm() {}

  /** A helm command, with these values in a file. */
  public static Command with(String values, String... arguments) {
    return of(arguments).args("--values", Scratch.file("values.yaml", values).toString());
  }

  public static Command of(String... arguments) {
    return Command.of(program(), arguments).isolated();
  }

  /** The objects in a YAML stream. */
  public static List<JsonNode> objects(String yaml) {
    List<JsonNode> documents =
        Unchecked.get(
            () -> new YAMLMapper().readerFor(JsonNode.class).<JsonNode>readValues(yaml).readAll());
    return documents.stream().filter(JsonNode::isObject).toList();
  }

  private static synchronized Path program() {
    if (program == null) {
      Command install =
          Command.of(
              Scratch.ROOT.resolve("hack/conda-env"),
              "helm-" + VERSION,
              "kubernetes-helm=" + VERSION);
      program = Path.of(install.run(ControlPlane.INSTALL_TIME).ok().strip(), "bin", "helm");
    }
    return program;
  }
}
