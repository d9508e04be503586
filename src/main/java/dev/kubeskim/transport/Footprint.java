package dev.kubeskim.transport;

import java.util.Iterator;
import java.util.Map;

/**
 * About how many bytes the parts of a connection take. The figures come from heap histograms of
 * crowds, rounded up. {@code FootprintIT} fails if a crowd takes more than they add up to.
 */
final class Footprint {
  /** A socket with its pipeline, and the codec of HTTP/1. */
  static final int SOCKET = 3300;

  static final int TLS = 1500;
  static final int HTTP2 = 8000;
  static final int WEBSOCKET = 1000;

  /** A request and its response's headers, apart from what grows with the request's text. */
  static final int REQUEST = 2000;

  /** The unsent answer to a ping. */
  static final int REPLY = 512;

  /** Text is held as it was read, in a buffer that has doubled, and as a string. */
  private static final int UNFINISHED_COPIES = 3;

  private static final int HEADER = 100;

  /** What parsing makes of one item of a list in a URL, or one step of a path. */
  private static final int URL_ITEM = 100;

  /** A longer URL is refused before it is parsed. */
  private static final int PARSED_URL_LENGTH = 32 << 10;

  private Footprint() {}

  static long ofUnfinished(long bytes, long lines) {
    return UNFINISHED_COPIES * bytes + HEADER * lines;
  }

  static long ofRequest(CharSequence url, Iterator<Map.Entry<CharSequence, CharSequence>> headers) {
    long bytes = REQUEST + 3L * url.length();
    while (headers.hasNext()) {
      Map.Entry<CharSequence, CharSequence> header = headers.next();
      bytes += HEADER + header.getKey().length() + header.getValue().length();
    }
    for (int i = Math.min(url.length(), PARSED_URL_LENGTH) - 1; i >= 0; i--) {
      char c = url.charAt(i);
      bytes += c == ',' || c == '.' || c == '[' || c == '&' || c == '%' ? URL_ITEM : 0;
    }
    return bytes;
  }
}
