package dev.kubeskim.peer;

import io.smallrye.common.annotation.NonBlocking;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import org.jboss.resteasy.reactive.RestResponse;

/** How far the informer has got. */
@Path("/")
@Produces(MediaType.TEXT_PLAIN)
@NonBlocking
public class StatusResource {
  private final ReleaseCache cache;

  StatusResource(ReleaseCache cache) {
    this.cache = cache;
  }

  @GET
  @Path("ready")
  public RestResponse<Void> ready() {
    return RestResponse.status(cache.hasSynced() ? 200 : 503);
  }

  @GET
  @Path("events")
  public long events() {
    return cache.events();
  }
}
