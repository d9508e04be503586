package dev.kubeskim.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.config.SettingsException;
import java.net.URLDecoder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP or SOCKS5 proxy.
 *
 * @param username empty if the proxy needs none
 */
public record Proxy(Url url, String username, String password) {
  /** The proxy that Go's programs take from the environment for a server, or null for none. */
  public static @Nullable Proxy fromEnvironment(Url server, Map<String, String> environment) {
    String name = spelling(server.isTls() ? "HTTPS_PROXY" : "HTTP_PROXY", environment);
    String value = environment.getOrDefault(name, "");
    String exceptions = environment.getOrDefault(spelling("NO_PROXY", environment), "");
    return value.isEmpty() || NoProxy.exempts(exceptions, server)
        ? null
        : parse(value, problem -> new SettingsException(name, problem));
  }

  private static String spelling(String name, Map<String, String> environment) {
    return environment.getOrDefault(name, "").isEmpty() ? name.toLowerCase(Locale.ROOT) : name;
  }

  static Proxy parse(String text, Function<String, SettingsException> refusal) {
    Url url = Url.parse(text);
    if (url == null) {
      throw refusal.apply("it is not a URL");
    }
    if (!List.of("http", "socks5", "socks5h").contains(url.scheme())) {
      throw refusal.apply(
          "a proxy at " + url.scheme() + ":// is not supported; use http:// or socks5://");
    }
    String[] user = url.userInfo().split(":", 2);
    try {
      return new Proxy(url, decode(user[0]), user.length == 2 ? decode(user[1]) : "");
    } catch (IllegalArgumentException e) {
      throw refusal.apply("write a % in its user or password as %25");
    }
  }

  private static String decode(String escaped) {
    return URLDecoder.decode(escaped.replace("+", "%2B"), UTF_8);
  }

  public boolean isSocks() {
    return url.scheme().startsWith("socks");
  }

  @Override
  public String toString() {
    return url.toString();
  }
}
