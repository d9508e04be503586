package dev.kubeskim.testbed;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Certificates for loopback servers, and trust in them. */
public final class Tls {
  private Tls() {}

  /** Writes, or replaces, a self-signed {@code tls.crt} and its {@code tls.key} in a folder. */
  public static void issue(Path folder) {
    Path staging = Scratch.folder("tls");
    Command.of("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2")
        .args("-subj", "/CN=" + Scratch.name("kube-skim"))
        .args("-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost")
        .args("-keyout", "tls.key", "-out", "tls.crt")
        .in(staging)
        .run()
        .ok();
    for (String name : List.of("tls.key", "tls.crt")) {
      Unchecked.run(
          () ->
              Files.move(
                  staging.resolve(name), folder.resolve(name), StandardCopyOption.ATOMIC_MOVE));
    }
  }

  /** Trusts the certificates in a PEM file, and no others. */
  public static SSLContext trusting(Path pem) {
    return Unchecked.get(
        () -> {
          KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
          store.load(null, null);
          try (var in = Files.newInputStream(pem)) {
            for (var certificate :
                CertificateFactory.getInstance("X.509").generateCertificates(in)) {
              store.setCertificateEntry("authority-" + store.size(), certificate);
            }
          }
          var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
          trust.init(store);
          SSLContext context = SSLContext.getInstance("TLS");
          context.init(null, trust.getTrustManagers(), null);
          return context;
        });
  }
}
