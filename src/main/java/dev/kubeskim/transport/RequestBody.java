package dev.kubeskim.transport;

import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.ReadStream;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A request's body, for one who passes it on. The meters count each piece from its arrival, and
 * this tells them when it has left.
 *
 * @param observer sees each piece go by
 */
public record RequestBody(Exchange exchange, Consumer<Buffer> observer)
    implements ReadStream<Buffer> {
  @Override
  public RequestBody handler(@Nullable Handler<Buffer> reader) {
    exchange.request().handler(reader == null ? null : piece -> passOn(piece, reader));
    return this;
  }

  private void passOn(Buffer piece, Handler<Buffer> reader) {
    if (!exchange.hasEnded()) {
      exchange.connection().forgetBody(exchange.request().streamId(), piece.length());
    }
    observer.accept(piece);
    reader.handle(piece);
  }

  @Override
  public RequestBody exceptionHandler(@Nullable Handler<Throwable> handler) {
    exchange.request().exceptionHandler(handler);
    return this;
  }

  @Override
  public RequestBody endHandler(@Nullable Handler<Void> handler) {
    exchange.request().endHandler(handler);
    return this;
  }

  @Override
  public RequestBody pause() {
    exchange.request().pause();
    return this;
  }

  @Override
  public RequestBody resume() {
    exchange.request().resume();
    return this;
  }

  @Override
  public RequestBody fetch(long amount) {
    exchange.request().fetch(amount);
    return this;
  }
}
