package dev.kubeskim.kubeconfig;

import io.netty.util.NetUtil;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The servers that are reached without the environment's proxy. No name is ever resolved. */
final class NoProxy {
  private static final Pattern CIDR = Pattern.compile("(.+)/(\\d{1,3})");
  private static final Pattern WITH_PORT = Pattern.compile("(?:\\[(.+)]|([^:]+)):(\\d*)");

  private NoProxy() {}

  /** Whether the server is on loopback, or matches an entry in a value of {@code NO_PROXY}. */
  static boolean exempts(String entries, Url server) {
    InetAddress address = address(server.host());
    return server.isLoopback()
        || Stream.of(entries.toLowerCase(Locale.ROOT).split(",", -1))
            .map(String::strip)
            .anyMatch(entry -> entry.equals("*") || matches(entry, server, address));
  }

  private static boolean matches(String entry, Url server, @Nullable InetAddress address) {
    Matcher cidr = CIDR.matcher(entry);
    if (cidr.matches()) {
      return isIn(address, address(cidr.group(1)), Integer.parseInt(cidr.group(2)));
    }
    String host = entry;
    Matcher withPort = WITH_PORT.matcher(entry);
    if (withPort.matches()) {
      String port = withPort.group(3);
      if (!port.isEmpty() && !port.equals(Integer.toString(server.port()))) {
        return false;
      }
      host = withPort.group(withPort.group(1) != null ? 1 : 2);
    }
    return address != null
        ? address.equals(address(host))
        : !host.isEmpty() && isInDomain(server.host().toLowerCase(Locale.ROOT), host);
  }

  /** {@code .example.com} and {@code *.example.com} mean only the names below that domain. */
  private static boolean isInDomain(String name, String entry) {
    String domain = entry.startsWith("*.") ? entry.substring(1) : entry;
    return domain.startsWith(".") ? name.endsWith(domain) : ("." + name).endsWith("." + domain);
  }

  private static boolean isIn(
      @Nullable InetAddress address, @Nullable InetAddress network, int prefixBits) {
    if (address == null || network == null) {
      return false;
    }
    byte[] ours = address.getAddress();
    byte[] theirs = network.getAddress();
    BigInteger difference = new BigInteger(1, ours).xor(new BigInteger(1, theirs));
    return ours.length == theirs.length && difference.bitLength() <= 8 * ours.length - prefixBits;
  }

  private static @Nullable InetAddress address(String host) {
    return host.startsWith("[") ? null : NetUtil.createInetAddressFromIpAddressString(host);
  }
}
