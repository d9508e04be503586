package dev.kubeskim.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.config.ResourceEntry;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.meta.ResourceName;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads what the cluster serves, as far as that concerns the wildcards of some entries. It needs
 * only the rights that every account has. It blocks, and is for one thread.
 *
 * <p>Aggregated discovery has everything in one document, and answers a repeated read with 304. A
 * server without it, such as another kube-skim, is asked for each version of each covered group.
 */
public final class ClusterDiscovery implements AutoCloseable {
  private static final String AGGREGATED =
      "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
          + "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,"
          + "application/json";

  /** The checks in {@code /readyz} that fail only until an apiserver has started. */
  private static final Pattern STARTING =
      Pattern.compile("(?m)^\\[-](poststarthook/|autoregister-completion)");

  @SuppressWarnings("ArrayRecordComponent") // Replies are never compared.
  record Reply(int code, @Nullable String etag, @Nullable String retryAfter, byte[] body) {}

  /** Where documents come from. */
  interface Source extends AutoCloseable {
    Reply get(String path, Map<String, String> headers) throws IOException;

    @Override
    void close();
  }

  /** A complete answer, which stands for as long as the ETag does. */
  private record Remembered(List<ResourceEntry> entries, String etag, ApiResources served) {}

  private final Source source;
  private @Nullable Remembered last;
  private int requests;
  private Duration retryAfter = Duration.ZERO;

  public ClusterDiscovery(ClusterCredentials credentials) {
    this(new DiscoveryClient(credentials.upstream()));
  }

  ClusterDiscovery(Source source) {
    this.source = source;
  }

  /**
   * The resources in the groups that the wildcards cover, and those that an outright name may mean
   * in place of one of them.
   *
   * @throws IOException with one line, if the cluster did not say
   */
  public ApiResources read(List<ResourceEntry> entries) throws IOException {
    requests = 0;
    retryAfter = Duration.ZERO;
    Remembered known = last;
    if (known != null && known.entries.equals(entries)) {
      Map<String, String> headers = Map.of("Accept", AGGREGATED, "If-None-Match", known.etag);
      Reply reply = get("/apis", headers);
      if (reply.code() == 304) {
        return known.served;
      }
      if (reply.code() != 200) {
        throw refusal("/apis", reply);
      }
    }
    last = null;
    // First, so that what is read next comes from an apiserver that has started.
    Reply readiness = get("/readyz");
    Reply reply = get("/apis", Map.of("Accept", AGGREGATED));
    JsonValue groups = Json.parse(reply.body());
    boolean aggregated = groups.get("kind").text().equals("APIGroupDiscoveryList");
    if (reply.code() != 200 || !(aggregated || groups.get("kind").text().equals("APIGroupList"))) {
      throw refusal("/apis", reply);
    }
    // An apiserver refuses everybody until it has loaded its roles, and may not have the CRDs then.
    boolean wasRefused = readiness.code() == 401 || readiness.code() == 403;
    boolean starting = isStarting(wasRefused ? get("/readyz") : readiness);
    Reading reading = new Reading(entries, groups, aggregated);
    ApiResources served = reading.read(starting);
    if (aggregated && !starting && reply.etag() != null) {
      last = new Remembered(entries, reply.etag(), served);
    }
    return served;
  }

  private static boolean isStarting(Reply readiness) {
    return STARTING.matcher(new String(readiness.body(), UTF_8)).find();
  }

  /** How long the apiserver asked us to wait, when it refused the latest read. */
  Duration retryAfter() {
    return retryAfter;
  }

  /** How many requests the latest read made. */
  public int cost() {
    return requests;
  }

  private Reply get(String path) throws IOException {
    return get(path, Map.of());
  }

  private Reply get(String path, Map<String, String> headers) throws IOException {
    requests++;
    return source.get(path, headers);
  }

  private IOException refusal(String path, Reply reply) {
    JsonValue status = Json.parse(reply.body());
    retryAfter =
        UpstreamException.refused(Discovery.PHASE, reply.code(), status, reply.retryAfter())
            .retryAfter();
    return new IOException(
        reply.code() == 200
            ? "discovery: the answer to " + path + " is not an apiserver's"
            : "discovery: the apiserver answered " + reply.code() + " to " + path);
  }

  @Override
  public void close() {
    source.close();
  }

  /** One pass over the groups. */
  private final class Reading {
    private final List<ResourceEntry> entries;
    private final List<JsonValue> groups;
    private final boolean aggregated;
    private final Set<String> unanswered = new HashSet<>();

    Reading(List<ResourceEntry> entries, JsonValue document, boolean aggregated) {
      this.entries = entries;
      this.groups = document.get(aggregated ? "items" : "groups").elements();
      this.aggregated = aggregated;
    }

    ApiResources read(boolean starting) throws IOException {
      List<ApiResource> found = resourcesOf(this::isCovered);
      // "services" may be a covered resource's name, and yet mean the one in the core group.
      List<ResourceName> rivals =
          ResourceEntry.namedIn(entries).stream()
              .map(ResourceSpec::resource)
              .filter(name -> found.stream().anyMatch(resource -> resource.answersTo(name)))
              .toList();
      List<ApiResource> all = new ArrayList<>();
      if (rivals.stream().anyMatch(name -> mayBeIn(name, ""))) {
        all.addAll(core());
      }
      Predicate<String> hasRival = group -> rivals.stream().anyMatch(name -> mayBeIn(name, group));
      boolean looksFurther =
          groups.stream().map(this::nameOf).anyMatch(hasRival.and(group -> !isCovered(group)));
      all.addAll(looksFurther ? resourcesOf(hasRival.or(this::isCovered)) : found);
      all.removeIf(each -> !isCovered(each.group()) && rivals.stream().noneMatch(each::answersTo));
      unanswered.removeIf(group -> !isCovered(group));
      return new ApiResources(List.copyOf(all), Set.copyOf(unanswered), starting);
    }

    private static boolean mayBeIn(ResourceName name, String group) {
      return name.readings().stream().anyMatch(as -> as.anyGroup() || as.group().equals(group));
    }

    private boolean isCovered(String group) {
      return entries.stream().anyMatch(entry -> entry.resources().covers(group));
    }

    private String nameOf(JsonValue group) {
      return (aggregated ? group.get("metadata") : group).get("name").text();
    }

    private List<ApiResource> core() throws IOException {
      Reply reply = get("/api/v1");
      // Another kube-skim may have nothing in the core group.
      if (reply.code() != 200 && reply.code() != 404) {
        throw refusal("/api/v1", reply);
      }
      return DiscoveryDocuments.ofList("", "v1", Json.parse(reply.body())).toList();
    }

    private List<ApiResource> resourcesOf(Predicate<String> wanted) throws IOException {
      List<ApiResource> found = new ArrayList<>();
      for (JsonValue group : groups) {
        String name = nameOf(group);
        if (wanted.test(name)
            && !(aggregated ? take(name, group, found) : ask(name, group, found))) {
          unanswered.add(name);
        }
      }
      return found;
    }

    /** Adds the group's resources, and says whether that is all of them. */
    private static boolean take(String name, JsonValue group, List<ApiResource> found) {
      List<JsonValue> versions = group.get("versions").elements();
      versions.forEach(each -> DiscoveryDocuments.ofAggregated(name, each).forEach(found::add));
      return versions.stream().noneMatch(each -> each.get("freshness").text().equals("Stale"));
    }

    /** As {@link #take}, for a group that lists only its versions. */
    private boolean ask(String name, JsonValue group, List<ApiResource> found) throws IOException {
      boolean complete = true;
      for (String version : DiscoveryDocuments.versionsOf(group)) {
        String path = "/apis/" + name + "/" + version;
        Reply reply = get(path);
        if (reply.code() == 429) {
          throw refusal(path, reply);
        }
        JsonValue list = Json.parse(reply.body());
        complete &= reply.code() == 200 && list.get("kind").text().equals("APIResourceList");
        DiscoveryDocuments.ofList(name, version, list).forEach(found::add);
      }
      return complete;
    }
  }
}
