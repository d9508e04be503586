package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/**
 * How a {@link ScriptedUpstream} answers one request. The response ends cleanly when the script
 * returns; if it throws, the connection is dropped. Text is sent exactly as given.
 */
public interface Script {
  void play(Exchange exchange) throws IOException, InterruptedException;

  default Script then(Script next) {
    return exchange -> {
      play(exchange);
      next.play(exchange);
    };
  }

  default Script withHeader(String name, String value) {
    Script header = exchange -> exchange.header(name, value);
    return header.then(this);
  }

  /** Sends the body in HTTP chunks of this many bytes, which may split a character. */
  default Script inChunksOf(int bytes) {
    Script chunks = exchange -> exchange.chunkSize(bytes);
    return chunks.then(this);
  }

  /** Part or all of a 200 response. */
  static Script body(String text) {
    return exchange -> exchange.write(text.getBytes(UTF_8));
  }

  /** A last page, with its keys in a CRD's order. */
  static Script list(long version, String... items) {
    return page(version, "", items);
  }

  static Script page(long version, String continueToken, String... items) {
    return body(
        """
        {"apiVersion":"%s","items":[%s],"kind":"WidgetList",\
        "metadata":{"continue":"%s","resourceVersion":"%d"}}\
        """
            .formatted(
                ScriptedUpstream.API_VERSION, String.join(",", items), continueToken, version));
  }

  /** One watch event. */
  static Script event(String type, String object) {
    return body("{\"type\":\"%s\",\"object\":%s}\n".formatted(type, object));
  }

  /** A Status as the HTTP response. */
  static Script status(int code, String reason) {
    Script status = exchange -> exchange.status(code);
    return status.then(body(statusObject(code, reason)));
  }

  /** A Status as a watch event. */
  static Script errorEvent(int code, String reason) {
    return event("ERROR", statusObject(code, reason));
  }

  /** Sends nothing more, headers included, until the latch opens. */
  static Script waitFor(CountDownLatch latch) {
    return exchange -> latch.await();
  }

  /** Drops the connection without finishing the response. */
  static Script drop() {
    return exchange -> {
      throw new IOException("dropped by the script");
    };
  }

  private static String statusObject(int code, String reason) {
    return Json.json(
            Map.of(
                "apiVersion",
                "v1",
                "kind",
                "Status",
                "status",
                "Failure",
                "code",
                code,
                "reason",
                reason,
                "message",
                "scripted " + reason))
        .toString();
  }
}
