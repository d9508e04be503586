package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** The whole SHA-256 of a text, to stand in for it as a key. */
public record Digest(long first, long second, long third, long fourth) {
  public static Digest of(String text) {
    ByteBuffer hash = ByteBuffer.wrap(Fingerprint.sha256(text.getBytes(UTF_8)));
    return new Digest(hash.getLong(), hash.getLong(), hash.getLong(), hash.getLong());
  }
}
