package dev.kubeskim.handler;

import io.smallrye.common.annotation.NonBlocking;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The OpenAPI description of the parameters and headers. */
@Path("/openapi.yaml")
public final class OpenApiResource {
  private final byte[] description;

  OpenApiResource() {
    try (InputStream file = OpenApiResource.class.getResourceAsStream("openapi.yaml")) {
      description = file.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * From memory, since a stream would keep one of Quarkus's workers until the client had read it.
   */
  @GET
  @Produces("application/yaml")
  @NonBlocking
  public byte[] description() {
    return description;
  }
}
