package dev.kubeskim.testbed;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;

/** A certificate authority, for servers and clients that tests make up. */
public final class Authority {
  /** openssl's words for a P-256 key. */
  public static final String EC = "ec -pkeyopt ec_paramgen_curve:P-256";

  /** A certificate, and its key in PKCS #8. */
  public record Issued(Path certificate, Path key) {
    /** With the key in PKCS #1 or SEC 1. */
    public Issued traditional() {
      openssl(key.getParent(), "pkey -traditional -in key -out traditional");
      return new Issued(certificate, key.resolveSibling("traditional"));
    }

    HttpsServer server() throws IOException, GeneralSecurityException {
      openssl(key.getParent(), "pkcs12 -export -in crt -inkey key -out p12 -passout pass:test");
      char[] password = "test".toCharArray();
      KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
      keys.init(KeyStore.getInstance(key.resolveSibling("p12").toFile(), password), password);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(
          keys.getKeyManagers(), InsecureTrustManagerFactory.INSTANCE.getTrustManagers(), null);
      HttpsServer server = HttpsServer.create();
      server.setHttpsConfigurator(
          new HttpsConfigurator(context) {
            @Override
            public void configure(HttpsParameters parameters) {
              SSLParameters asking = context.getDefaultSSLParameters();
              asking.setWantClientAuth(true);
              parameters.setSSLParameters(asking);
            }
          });
      return server;
    }
  }

  private final Path folder = Scratch.folder("authority");

  public Authority() {
    String subject = " -subj /CN=" + Scratch.name("authority");
    openssl(folder, "req -x509 -nodes -days 2 -keyout key -out crt -newkey " + EC + subject);
  }

  public Path certificate() {
    return folder.resolve("crt");
  }

  /** This authority's certificate, with the same name and key, as one that expired yesterday. */
  public Path expiredCertificate() {
    openssl(folder, "x509 -in crt -signkey key -days -1 -out expired");
    return folder.resolve("expired");
  }

  /** A server's own certificate for 127.0.0.1. It has expired if {@code days} is negative. */
  public static Issued selfSigned(int days) {
    Path issued = Scratch.folder("certificate");
    String names = " -subj /CN=server -addext subjectAltName=IP:127.0.0.1";
    openssl(issued, "req -x509 -nodes -keyout key -out new -newkey " + EC + names);
    openssl(issued, "x509 -in new -signkey key -out crt -days " + days);
    return new Issued(issued.resolve("crt"), issued.resolve("key"));
  }

  /** With a Common Name, and an extension in openssl's words. */
  public Issued server(String commonName, String extension) {
    return issue(commonName, EC, extension);
  }

  /** For names such as {@code IP:127.0.0.1,DNS:localhost}. */
  public Issued server(String names) {
    return issue("server", EC, "subjectAltName=" + names);
  }

  /** The key is as {@code openssl req -newkey} takes it. */
  public Issued client(String name, String key) {
    return issue(name, key, "extendedKeyUsage=clientAuth");
  }

  private Issued issue(String name, String key, String extension) {
    Path issued = Scratch.folder("certificate");
    Unchecked.run(
        () -> {
          Files.copy(certificate(), issued.resolve("ca.crt"));
          Files.copy(folder.resolve("key"), issued.resolve("ca.key"));
          Files.writeString(issued.resolve("extensions"), extension);
        });
    openssl(issued, "req -nodes -keyout key -out csr -subj /CN=" + name + " -newkey " + key);
    String signing = "-CA ca.crt -CAkey ca.key -CAcreateserial -extfile extensions";
    openssl(issued, "x509 -req -days 2 -in csr -out crt " + signing);
    return new Issued(issued.resolve("crt"), issued.resolve("key"));
  }

  private static void openssl(Path folder, String line) {
    Command.of("openssl", line.split(" ", -1)).in(folder).run().ok();
  }
}
