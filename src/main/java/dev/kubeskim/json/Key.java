package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An object key, ready to be compared with compact JSON without decoding it. */
public final class Key {
  private final String name;
  private final byte[] quoted;

  public Key(String name) {
    this.name = name;
    this.quoted = Json.quote(name).getBytes(UTF_8);
  }

  public String name() {
    return name;
  }

  boolean isAt(byte[] json, int start, int end) {
    return end - start == quoted.length
        && Arrays.equals(json, start, end, quoted, 0, quoted.length);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Key key && name.equals(key.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }
}
