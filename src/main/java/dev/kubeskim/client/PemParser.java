package dev.kubeskim.client;

import dev.kubeskim.json.Json;
import dev.kubeskim.kubeconfig.Pem;
import java.io.ByteArrayInputStream;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.KeySpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Finds certificates and keys in PEM text, and passes over anything else that it has. */
final class PemParser {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----", Pattern.DOTALL);

  private static final byte INTEGER = 0x02;
  private static final byte OCTETS = 0x04;
  private static final byte SEQUENCE = 0x30;

  private PemParser() {}

  static List<X509Certificate> certificates(Pem pem) {
    List<X509Certificate> certificates = new ArrayList<>();
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      for (MatchResult block : BLOCK.matcher(pem.data()).results().toList()) {
        if (block.group(1).equals("CERTIFICATE")) {
          var in = new ByteArrayInputStream(content(block));
          certificates.add((X509Certificate) factory.generateCertificate(in));
        }
      }
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new CredentialException(pem, "it has a damaged certificate");
    }
    if (certificates.isEmpty()) {
      throw new CredentialException(pem, "it has no certificate in PEM");
    }
    return certificates;
  }

  /** The RSA, EC or Ed25519 key that belongs to a certificate, in PKCS #8, PKCS #1 or SEC 1. */
  static PrivateKey key(Pem pem, X509Certificate certificate) {
    MatchResult block =
        BLOCK
            .matcher(pem.data())
            .results()
            .filter(found -> found.group(1).endsWith("PRIVATE KEY"))
            .findFirst()
            .orElseThrow(() -> new CredentialException(pem, "it has no private key in PEM"));
    if (block.group().contains("ENCRYPTED")) {
      throw new CredentialException(pem, "the key is encrypted");
    }
    try {
      PublicKey half = certificate.getPublicKey();
      byte[] der = content(block);
      boolean isPkcs8 = block.group(1).equals("PRIVATE KEY");
      KeySpec spec = new PKCS8EncodedKeySpec(isPkcs8 ? der : toPkcs8(der, half));
      PrivateKey key = KeyFactory.getInstance(half.getAlgorithm()).generatePrivate(spec);
      if (arePair(key, half)) {
        return key;
      }
    } catch (GeneralSecurityException | RuntimeException e) {
      throw new CredentialException(pem, "the key is damaged, or is not of the certificate's type");
    }
    throw new CredentialException(pem, "the key does not belong to the certificate");
  }

  /** Java reads only PKCS #8, which is an older form behind a version and the algorithm's name. */
  private static byte[] toPkcs8(byte[] key, PublicKey half) {
    // The public key is a sequence that begins with that name, which is under 128 bytes long.
    byte[] info = half.getEncoded();
    int start = 2 + (info[1] < 0 ? info[1] & 0x7f : 0);
    byte[] algorithm = Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
    return der(SEQUENCE, Json.concat(der(INTEGER, new byte[1]), algorithm, der(OCTETS, key)));
  }

  private static byte[] der(byte tag, byte[] content) {
    int size = content.length;
    byte[] head =
        size < 0x80
            ? new byte[] {tag, (byte) size}
            : size < 0x100
                ? new byte[] {tag, (byte) 0x81, (byte) size}
                : new byte[] {tag, (byte) 0x82, (byte) (size >> 8), (byte) size};
    return Json.concat(head, content);
  }

  private static boolean arePair(PrivateKey key, PublicKey half) throws GeneralSecurityException {
    Signature signature =
        Signature.getInstance(
            switch (key.getAlgorithm()) {
              case "RSA" -> "SHA256withRSA";
              case "EC" -> "SHA256withECDSA";
              default -> key.getAlgorithm();
            });
    signature.initSign(key);
    signature.update((byte) 0);
    byte[] signed = signature.sign();
    signature.initVerify(half);
    signature.update((byte) 0);
    return signature.verify(signed);
  }

  private static byte[] content(MatchResult block) {
    return Base64.getMimeDecoder().decode(block.group(2));
  }
}
