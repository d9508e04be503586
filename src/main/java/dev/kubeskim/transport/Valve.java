package dev.kubeskim.transport;

import io.vertx.core.http.HttpConnection;

/**
 * Stops and starts the reading of a connection to a server. Vert.x's own pause goes on reading 64
 * KiB, in any number of pieces that nobody counts, and hides whether the response has ended.
 */
public final class Valve {
  private final Connection connection;
  private boolean isOpen = true;

  public Valve(HttpConnection connection) {
    this.connection = new Connection(connection);
  }

  /** What has been read already still arrives. It must be open when the response has ended. */
  public void setOpen(boolean open) {
    if (open != isOpen) {
      isOpen = open;
      connection.netty().channel().config().setAutoRead(open);
    }
  }
}
