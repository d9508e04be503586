package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.GZIPInputStream;

/** An HTTP/1.1 response that was read off a {@link Pipeline}'s socket, with its body decoded. */
public record RawReply(int status, Map<String, String> headers, String text, int longestChunk) {
  /** Takes the first response, and may take a little of the next. One that is cut off throws. */
  public static RawReply first(Socket client) throws IOException {
    InputStream in = new BufferedInputStream(client.getInputStream());
    int status = Integer.parseInt(line(in).split(" ", -1)[1]);
    Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String line = line(in); !line.isEmpty(); line = line(in)) {
      String[] header = line.split(": ", 2);
      headers.put(header[0], header[1]);
    }
    String length = headers.get("Content-Length");
    List<byte[]> chunks =
        length == null ? chunks(in) : List.of(exactly(in, Integer.parseInt(length)));
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    chunks.forEach(joined::writeBytes);
    byte[] body = joined.toByteArray();
    if ("gzip".equals(headers.get("Content-Encoding"))) {
      try (var gzipped = new GZIPInputStream(new ByteArrayInputStream(body), 1 << 16)) {
        body = gzipped.readAllBytes();
      }
    }
    int longest = chunks.stream().mapToInt(chunk -> chunk.length).max().orElseThrow();
    return new RawReply(status, headers, new String(body, UTF_8), longest);
  }

  private static List<byte[]> chunks(InputStream in) throws IOException {
    List<byte[]> chunks = new ArrayList<>();
    int length;
    do {
      length = Integer.parseInt(line(in), 16);
      chunks.add(exactly(in, length));
      line(in);
    } while (length > 0);
    return chunks;
  }

  private static byte[] exactly(InputStream in, int length) throws IOException {
    byte[] bytes = new byte[length];
    if (in.readNBytes(bytes, 0, length) < length) {
      throw new EOFException("the response was cut off");
    }
    return bytes;
  }

  private static String line(InputStream in) throws IOException {
    StringBuilder line = new StringBuilder();
    for (byte next = exactly(in, 1)[0]; next != '\n'; next = exactly(in, 1)[0]) {
      line.append((char) next);
    }
    return line.toString().strip();
  }
}
