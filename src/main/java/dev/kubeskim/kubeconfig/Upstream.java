package dev.kubeskim.kubeconfig;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.config.SettingsException;
import dev.kubeskim.config.SkimConfig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads {@code skim.upstream}: another kube-skim, which stands in for the apiserver's reads. */
public final class Upstream {
  public static final String KEY = "skim.upstream";
  private static final String AUTHORITY = "skim.upstream-ca";

  private Upstream() {}

  /** Null if there is none. It reads no file, and a mistake is a {@link SettingsException}. */
  @CanIgnoreReturnValue
  public static @Nullable Cluster of(SkimConfig skim, Map<String, String> environment) {
    Url server = skim.upstream().map(Upstream::url).orElse(null);
    Path file = skim.upstreamCa().map(Path::toAbsolutePath).orElse(null);
    if (file != null && (server == null || !server.isTls())) {
      throw new SettingsException(AUTHORITY, "it needs an https:// URL in " + KEY);
    }
    Pem authority = file == null ? null : new Pem(AUTHORITY, file, "");
    return server == null ? null : Cluster.at(server, authority, environment);
  }

  /** No message quotes the text, which may hold a password. */
  private static Url url(String text) {
    Url url = text.contains("://") ? Url.parse(text) : null;
    if (url == null || !List.of("http", "https").contains(url.scheme())) {
      throw new SettingsException(KEY, "it is not an http:// or https:// URL");
    }
    if (!url.userInfo().isEmpty()) {
      throw new SettingsException(KEY, "a user in the URL is not supported; remove it");
    }
    if (text.contains("?") || text.contains("#")) {
      throw new SettingsException(KEY, "the URL can have no query and no fragment");
    }
    return url;
  }

  /** Refuses an authority that this machine does not have. */
  public static void checkAuthority(Cluster upstream) {
    Path file = upstream.authority() == null ? null : upstream.authority().file();
    if (file != null && !(Files.isRegularFile(file) && Files.isReadable(file))) {
      throw new SettingsException(AUTHORITY, file + " is missing, or cannot be read");
    }
  }
}
