package dev.kubeskim.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.config.SettingsException;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Kubeconfig files, merged. The first file that has a name supplies that whole entry, and the first
 * that has a {@code current-context} supplies that.
 */
final class Kubeconfig {
  private final Map<String, Stanza> clusters = new HashMap<>();
  private final Map<String, Stanza> users = new HashMap<>();
  private final Map<String, Stanza> contexts = new HashMap<>();
  private @Nullable Stanza withCurrentContext;

  Kubeconfig(List<Path> files) {
    for (Path file : files) {
      Stanza top = read(file);
      merge(top, "cluster", clusters);
      merge(top, "user", users);
      merge(top, "context", contexts);
      if (withCurrentContext == null && !top.text("current-context").isEmpty()) {
        withCurrentContext = top;
      }
    }
  }

  /** A file that is not there counts as empty. */
  private static Stanza read(Path file) {
    JsonValue document;
    try {
      document = YamlDocument.parse(new String(Files.readAllBytes(file), UTF_8));
    } catch (NoSuchFileException e) {
      document = JsonValue.MISSING;
    } catch (IOException e) {
      throw new SettingsException(Loader.KUBECONFIG, file + ": it cannot be read");
    } catch (IllegalArgumentException e) {
      throw new SettingsException(Loader.KUBECONFIG, file + ": " + e.getMessage());
    }
    Stanza top = new Stanza(file, "", document);
    if (!(document.isNull() || document.isObject())
        || !List.of("", "v1").contains(top.text("apiVersion"))
        || !List.of("", "Config").contains(top.text("kind"))) {
      throw top.wrong("kind", "a kubeconfig has kind Config and apiVersion v1");
    }
    return top;
  }

  private static void merge(Stanza top, String kind, Map<String, Stanza> merged) {
    Set<String> names = new HashSet<>();
    for (Stanza entry : top.children(kind + "s")) {
      String name = entry.text("name");
      if (!names.add(name)) {
        throw top.wrong(kind + "s", "two of them are called " + Json.cite(name));
      }
      String prefix = kind + "s[" + name + "].";
      merged.putIfAbsent(name, new Stanza(top.file(), prefix, entry.child(kind).fields()));
    }
  }

  /** Null if no file names one. */
  @Nullable Context currentContext(Map<String, String> environment) {
    if (withCurrentContext == null) {
      return null;
    }
    String name = withCurrentContext.text("current-context");
    return context(name, find(withCurrentContext, "current-context", contexts), environment);
  }

  /** Null if there is none of that name. */
  @Nullable Context context(String name, Map<String, String> environment) {
    Stanza context = contexts.get(name);
    return context == null ? null : context(name, context, environment);
  }

  /** Only the entries in use are checked, so a mistake in another cluster's does no harm. */
  private Context context(String name, Stanza context, Map<String, String> environment) {
    List<String> warnings = new ArrayList<>();
    context.warnOfUnknown(warnings::add, List.of("cluster", "user", "namespace", "extensions"));
    Cluster cluster = Cluster.read(find(context, "cluster", clusters), environment, warnings::add);
    // A mistyped user must not become an anonymous one, where credentials would be sent.
    Stanza user =
        context.has("user") && cluster.server().isTls()
            ? find(context, "user", users)
            : users.getOrDefault(
                context.text("user"), new Stanza(context.file(), "", JsonValue.MISSING));
    AuthInfo authInfo = AuthInfo.read(user, cluster.server(), warnings::add);
    return new Context(name, cluster, authInfo, List.copyOf(warnings));
  }

  private static Stanza find(Stanza referrer, String field, Map<String, Stanza> entries) {
    Stanza found = entries.get(referrer.text(field));
    if (found == null) {
      throw referrer.wrong(field, "there is none called " + Json.cite(referrer.text(field)));
    }
    return found;
  }
}
