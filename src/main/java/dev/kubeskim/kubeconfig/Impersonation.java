package dev.kubeskim.kubeconfig;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns a user's {@code as} fields into the headers of each request. */
final class Impersonation {
  /** The punctuation that a header's name may have, less the escape itself. */
  private static final String UNESCAPED = "!#$&'*+-.^_`|~";

  private Impersonation() {}

  static Map<String, List<String>> headers(Stanza user) {
    Map<String, List<String>> headers = new LinkedHashMap<>();
    headers.put("Impersonate-User", values(user, "as", single(user, "as")));
    headers.put("Impersonate-Uid", values(user, "as-uid", single(user, "as-uid")));
    headers.put("Impersonate-Group", values(user, "as-groups", user.texts("as-groups")));
    Stanza extra = user.child("as-user-extra");
    for (String key : extra.names()) {
      headers.put("Impersonate-Extra-" + escape(key), values(extra, key, extra.texts(key)));
    }
    headers.values().removeIf(List::isEmpty);
    if (!headers.isEmpty() && !user.has("as")) {
      throw user.wrong("as", "it is required with as-uid, as-groups or as-user-extra");
    }
    return headers;
  }

  private static List<String> single(Stanza user, String field) {
    return user.text(field).isEmpty() ? List.of() : List.of(user.text(field));
  }

  /** The apiserver reads UTF-8, and the HTTP client writes one byte for each character. */
  private static List<String> values(Stanza stanza, String field, List<String> texts) {
    if (texts.stream().flatMapToInt(String::chars).anyMatch(Character::isISOControl)) {
      throw stanza.wrong(field, "it has a control character");
    }
    return texts.stream().map(text -> new String(text.getBytes(UTF_8), ISO_8859_1)).toList();
  }

  private static String escape(String key) {
    StringBuilder escaped = new StringBuilder();
    for (byte b : key.getBytes(UTF_8)) {
      boolean plain = b > 0 && (Character.isLetterOrDigit(b) || UNESCAPED.indexOf(b) >= 0);
      escaped.append(plain ? Character.toString(b) : "%%%02X".formatted(b));
    }
    return escaped.toString();
  }
}
