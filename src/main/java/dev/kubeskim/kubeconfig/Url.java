package dev.kubeskim.kubeconfig;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The address of a server or a proxy. {@code java.net.URI} would not do: it refuses hosts with an
 * underscore and passwords with an {@code @}, which kubectl takes, and quotes them as it does so.
 *
 * @param userInfo as it was written, or empty
 * @param host an IPv6 address has no brackets
 * @param path empty, or with a slash at the start and none at the end
 */
public record Url(String scheme, String userInfo, String host, int port, String path) {
  private static final Pattern FORM =
      Pattern.compile(
          "(?:(?<scheme>[a-zA-Z][a-zA-Z0-9+.-]*)://)?(?:(?<user>[^/?#]*)@)?"
              + "(?:\\[(?<ipv6>[0-9a-fA-F:.]+)]|(?<name>[\\w.-]+))(?::(?<port>\\d{1,5})?)?"
              + "(?<path>/[^?#\\s]*)?(?:[?#].*)?");

  /** Null if the text is no URL. As for kubectl, one without a scheme is {@code http}. */
  public static @Nullable Url parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      return null;
    }
    String scheme = part(parts, "scheme", "http").toLowerCase(Locale.ROOT);
    int port = Integer.parseInt(part(parts, "port", Integer.toString(defaultPort(scheme))));
    String host = part(parts, "ipv6", part(parts, "name", ""));
    String path = part(parts, "path", "").replaceFirst("/+$", "");
    return port > 65_535 ? null : new Url(scheme, part(parts, "user", ""), host, port, path);
  }

  private static String part(Matcher parts, String name, String otherwise) {
    return parts.group(name) == null ? otherwise : parts.group(name);
  }

  private static int defaultPort(String scheme) {
    return switch (scheme) {
      case "http" -> 80;
      case "https" -> 443;
      default -> 1080;
    };
  }

  public boolean isTls() {
    return scheme.equals("https");
  }

  /** Whether the host is written as this machine's own. No name is resolved. */
  public boolean isLoopback() {
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(host);
    return host.equals("localhost") || (address != null && address.isLoopbackAddress());
  }

  /** Without the user and the password. */
  @Override
  public String toString() {
    String literal = host.contains(":") ? "[" + host + "]" : host;
    return scheme + "://" + literal + (port == defaultPort(scheme) ? "" : ":" + port) + path;
  }
}
