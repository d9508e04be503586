package dev.kubeskim.upstream;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.Transform;
import io.fabric8.kubernetes.client.http.HttpClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/** Runs a reflector for each store of each resource. */
public final class Reflectors implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(Reflectors.class);

  private final List<Thread> threads = new ArrayList<>();

  /**
   * Starts them.
   *
   * @param url the apiserver's address, with no slash at the end
   * @param clients makes a client with the credentials, and connections of its own
   */
  public Reflectors(Catalog catalog, String url, Supplier<HttpClient> clients) {
    for (CachedResource resource : catalog.resources()) {
      Runnable warn = unmatchedPathWarner(resource);
      for (Store store : resource.stores()) {
        Reflector reflector =
            new Reflector(catalog, store, new Apiserver(url, clients, store), warn);
        Thread thread = new Thread(reflector, "reflector " + store);
        thread.setDaemon(true);
        threads.add(thread);
      }
    }
    threads.forEach(Thread::start);
  }

  private static Runnable unmatchedPathWarner(CachedResource resource) {
    Set<Transform.SettingPath> warned = ConcurrentHashMap.newKeySet();
    return () -> {
      for (Transform.SettingPath unmatched : resource.unmatchedPaths()) {
        if (warned.add(unmatched)) {
          LOG.warnf(
              "%s: %s matches no object; is it a typo?",
              resource.spec().key(unmatched.setting()), unmatched.path());
        }
      }
    };
  }

  @Override
  public void close() {
    threads.forEach(Thread::interrupt);
  }
}
