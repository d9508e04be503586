package dev.kubeskim.client;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Java's checks of a server's certificate, and two that kubectl makes besides. Java would take the
 * Common Name for a host name, and does not look at the dates of a certificate that it trusts.
 */
final class ServerTrust extends X509ExtendedTrustManager {
  /** The type of a subject alternative name, from RFC 5280. */
  private static final Integer DNS_NAME = 2;

  private final String serverName;
  private final X509ExtendedTrustManager trusted;

  /** With no {@code authorities}, those of Java's trust store count. */
  ServerTrust(String serverName, @Nullable List<X509Certificate> authorities) {
    this.serverName = serverName;
    this.trusted = trusting(authorities);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    chain[0].checkValidity();
    requireAlternativeName(chain[0]);
    trusted.checkServerTrusted(chain, authType, engine);

    // A bundle may keep an expired authority beside the one that is in use.
    X509Certificate[] all = trusted.getAcceptedIssuers();
    List<X509Certificate> current = Stream.of(all).filter(ServerTrust::isCurrent).toList();
    if (current.size() < all.length && !isTrustedBy(current, chain, authType, engine)) {
      throw new CertificateException("its authority has expired, or is not valid yet");
    }
  }

  private void requireAlternativeName(X509Certificate certificate) throws CertificateException {
    Collection<List<?>> names = certificate.getSubjectAlternativeNames();
    boolean isAddress =
        NetUtil.isValidIpV4Address(serverName) || NetUtil.isValidIpV6Address(serverName);
    // Java turns to the Common Name for a host name alone, whenever there is no DNS name.
    if (names == null
        || (!isAddress && names.stream().noneMatch(name -> DNS_NAME.equals(name.get(0))))) {
      throw new CertificateException(
          "it has no subject alternative name for "
              + serverName
              + "; a Common Name does not count");
    }
  }

  private static boolean isCurrent(X509Certificate certificate) {
    Instant now = Instant.now();
    return !now.isBefore(certificate.getNotBefore().toInstant())
        && !now.isAfter(certificate.getNotAfter().toInstant());
  }

  private static boolean isTrustedBy(
      List<X509Certificate> authorities,
      X509Certificate[] chain,
      String authType,
      SSLEngine engine) {
    if (authorities.isEmpty()) {
      return false;
    }
    try {
      trusting(authorities).checkServerTrusted(chain, authType, engine);
      return true;
    } catch (CertificateException untrusted) {
      return false;
    }
  }

  private static X509ExtendedTrustManager trusting(@Nullable List<X509Certificate> authorities) {
    try {
      KeyStore store = null;
      if (authorities != null) {
        store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        for (X509Certificate authority : authorities) {
          store.setCertificateEntry(String.valueOf(store.size()), authority);
        }
      }
      TrustManagerFactory factory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init(store);
      return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
    } catch (GeneralSecurityException | IOException e) {
      throw new CredentialException("the trusted authorities", String.valueOf(e.getMessage()));
    }
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return trusted.getAcceptedIssuers();
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    throw unused();
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
      throws CertificateException {
    throw unused();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    throw unused();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
      throws CertificateException {
    throw unused();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    throw unused();
  }

  private static CertificateException unused() {
    return new CertificateException("only a server behind an SSLEngine can be checked");
  }
}
