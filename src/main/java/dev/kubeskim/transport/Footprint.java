package dev.kubeskim.transport;

import java.util.Iterator;
import java.util.Map;

/**
 * About how many bytes the parts of a connection take. The figures come from heap histograms of
 * crowds, rounded up. {@code FootprintIT} fails if a crowd takes more than they add up to.
 */
final class Footprint {
  /** A socket with its pipeline, and the codec of HTTP/1. */
  static final int SOCKET = 2700;

  static final int TLS = 1700;
  static final int HTTP2 = 6000;

  /** What a switch to a WebSocket, or to HTTP/2, leaves behind. */
  static final int UPGRADE = 1000;

  /** Stands for the body of a document, such as the metrics, until its length is known. */
  static final int DOCUMENT = 32 << 10;

  /** A request and its response's headers, apart from what grows with the request's text. */
  static final int REQUEST = 1600;

  /** What an HTTP/2 stream adds to its request, once it has a write that waits. */
  static final int STREAM = 1000;

  /** The unsent answer to a ping. */
  static final int REPLY = 512;

  /** Text is held as it was read, in a buffer that has doubled, and as a string. */
  private static final int UNFINISHED_COPIES = 3;

  private static final int HEADER = 150;

  /** What parsing makes of one item of a list in a URL's query. */
  private static final int ITEM = 110;

  /** The same for one step of a path. */
  private static final int STEP = 260;

  /** A selector's term that no other request shares: its parsed form, and its place in an index. */
  private static final int TERM = 900;

  /** A character of the text after {@code ~}, in the tables that search for it. */
  private static final int SEARCHED = 8;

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
    return bytes + ofQuery(url);
  }

  private static long ofQuery(CharSequence url) {
    long bytes = 0;
    int end = Math.min(url.length(), PARSED_URL_LENGTH);
    int at = 0;
    while (at < end && url.charAt(at) != '?') {
      at++;
    }
    boolean inValue = false;
    boolean inSearch = false;
    for (; at < end; at++) {
      int raw = url.charAt(at);
      int c = raw;
      if (c == '%' && at + 2 < end) {
        c = 16 * Character.digit(url.charAt(at + 1), 16) + Character.digit(url.charAt(at + 2), 16);
      }
      bytes += c == ',' || c == '&' ? ITEM : c == '.' || c == '[' ? STEP : 0;
      bytes += inValue && "=<>~".indexOf(c) >= 0 ? TERM : 0;
      bytes += inSearch ? SEARCHED : 0;
      inSearch = c == '~' || (inSearch && raw != '&');
      inValue = raw == '=' || (inValue && raw != '&');
    }
    return bytes;
  }
}
