package dev.kubeskim.kubeconfig;

import java.io.File;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** How to run a credential plugin. */
public record ExecConfig(
    String apiVersion,
    String command,
    List<String> args,
    Map<String, String> env,
    String installHint,
    boolean provideClusterInfo)
    implements Login {
  private static final String V1 = "client.authentication.k8s.io/v1";
  private static final String V1BETA1 = V1 + "beta1";
  private static final String MODE = "interactiveMode";
  private static final List<String> FIELDS =
      List.of("apiVersion", "command", "args", "env", "installHint", "provideClusterInfo", MODE);

  static ExecConfig read(Stanza exec, Consumer<String> warnings) {
    exec.warnOfUnknown(warnings, FIELDS);
    String apiVersion = exec.required("apiVersion");
    if (!List.of(V1, V1BETA1).contains(apiVersion)) {
      throw exec.wrong("apiVersion", "it must be " + V1 + " or " + V1BETA1);
    }
    String mode = apiVersion.equals(V1) ? exec.required(MODE) : exec.text(MODE);
    if (!List.of("", "Never", "IfAvailable").contains(mode)) {
      throw exec.wrong(MODE, "it must be Never or IfAvailable, since a plugin gets no terminal");
    }
    Map<String, String> env = new LinkedHashMap<>();
    for (Stanza variable : exec.children("env")) {
      env.put(variable.required("name"), variable.text("value"));
    }
    // A bare name is looked for on the PATH.
    String command = exec.required("command");
    return new ExecConfig(
        apiVersion,
        command.contains(File.separator) ? exec.resolve(command).toString() : command,
        exec.texts("args"),
        env,
        exec.text("installHint"),
        exec.flag("provideClusterInfo"));
  }

  @Override
  public String toString() {
    return "exec plugin " + command;
  }
}
