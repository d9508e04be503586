package dev.kubeskim.peer;

import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsLast;
import static java.util.Comparator.reverseOrder;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.kubeskim.peer.Answers.PhaseCount;
import io.smallrye.common.annotation.NonBlocking;
import jakarta.ws.rs.BadRequestException;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.NotFoundException;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.jboss.resteasy.reactive.RestHeader;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** Reads of releases. Nothing here waits, so scans too stay on the event loop. */
@Path("/apis/" + Release.API_VERSION)
@Produces(MediaType.APPLICATION_JSON)
@NonBlocking
public class ReleaseResource {
  private static final Comparator<Release> BY_NAME =
      comparing((Release release) -> release.getMetadata().getNamespace())
          .thenComparing(release -> release.getMetadata().getName());
  private static final Comparator<Release> BY_MOST_REPLICAS =
      comparing(Release::replicas, nullsLast(reverseOrder())).thenComparing(BY_NAME);

  private final ReleaseCache cache;

  ReleaseResource(ReleaseCache cache) {
    this.cache = cache;
  }

  @GET
  @Path("namespaces/{namespace}/releases/{name}")
  public Release get(String namespace, String name) {
    Release release = cache.get(namespace, name);
    if (release == null) {
      throw new NotFoundException();
    }
    return release;
  }

  @GET
  @Path("releases")
  public Object list(
      @RestQuery @Nullable String labelSelector,
      @RestQuery @Nullable String fieldSelector,
      @RestQuery @Nullable String fields,
      @RestQuery @Nullable String sortBy,
      @RestQuery @Nullable String groupBy,
      @RestQuery int limit,
      @RestHeader @Nullable String accept) {
    boolean summaries = given(fields, "spec.version,status.phase");
    Comparator<Release> order = given(sortBy, "-spec.replicas") ? BY_MOST_REPLICAS : BY_NAME;
    String version = cache.resourceVersion();
    Stream<Release> selected = cache.select(Selector.parse(labelSelector, fieldSelector));
    if (given(groupBy, "status.phase")) {
      return countByPhase(selected);
    }
    List<Release> releases =
        limit > 0 ? first(limit, selected, order) : selected.sorted(order).toList();
    if (accept != null && accept.contains("as=Table")) {
      return Answers.table(version, releases);
    }
    return Answers.list(
        version, summaries ? releases.stream().map(Answers::summary).toList() : releases);
  }

  /** Whether a parameter that has only one supported value was given. */
  private static boolean given(@Nullable String value, String supported) {
    if (value != null && !value.equals(supported)) {
      throw new BadRequestException("unsupported value: " + value);
    }
    return value != null;
  }

  private static List<PhaseCount> countByPhase(Stream<Release> releases) {
    return releases
        .collect(groupingBy(release -> Optional.ofNullable(release.phase()), counting()))
        .entrySet()
        .stream()
        .map(group -> new PhaseCount(group.getKey().orElse(null), group.getValue()))
        .sorted(comparing(PhaseCount::phase, nullsLast(naturalOrder())))
        .toList();
  }

  /** The first releases in an order, without sorting the rest. */
  private static List<Release> first(
      int limit, Stream<Release> releases, Comparator<Release> order) {
    PriorityQueue<Release> kept = new PriorityQueue<>(order.reversed());
    releases.forEach(
        release -> {
          if (kept.size() < limit) {
            kept.add(release);
          } else if (order.compare(release, kept.element()) < 0) {
            kept.remove();
            kept.add(release);
          }
        });
    return kept.stream().sorted(order).toList();
  }
}
