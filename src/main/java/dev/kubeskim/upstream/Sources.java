package dev.kubeskim.upstream;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.client.ClusterCredentials;
import jakarta.inject.Singleton;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** Makes the sources that read from the apiserver, and holds what they share. */
@Singleton
final class Sources implements ListerWatcher.Factory {
  private static final int PROBES_FOR_PROCESS = 16;
  private static final int PROBES_FOR_RESOURCE = 8;

  private final ClusterCredentials credentials;
  private final Turns probeTurns = new Turns(PROBES_FOR_PROCESS, PROBES_FOR_RESOURCE);
  private @Nullable SharedDiscovery discovery;

  Sources(ClusterCredentials credentials) {
    this.credentials = credentials;
  }

  @Override
  public synchronized ListerWatcher.Opener forResource(
      CachedResource resource, ScheduledExecutorService threads) {
    SharedDiscovery shared =
        discovery != null ? discovery : new SharedDiscovery(credentials, new TaskQueue(threads));
    discovery = shared;
    Turns turns = probeTurns.forAnotherResource();
    return (store, tasks) ->
        new ApiserverListerWatcher(
            new ApiserverClient(credentials.upstream(), tasks),
            credentials.hasUpstream(),
            shared,
            turns,
            store,
            tasks);
  }

  /** Closes what the sources share. */
  synchronized void close() {
    if (discovery != null) {
      discovery.close();
    }
  }
}
