package dev.kubeskim.handler;

import static java.util.Objects.requireNonNull;

import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import java.io.InputStream;

/** The OpenAPI description of the parameters and headers. */
@Path("/openapi.yaml")
public final class OpenApiResource {
  @GET
  @Produces("application/yaml")
  public InputStream description() {
    return requireNonNull(OpenApiResource.class.getResourceAsStream("openapi.yaml"));
  }
}
