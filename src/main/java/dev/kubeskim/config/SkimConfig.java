package dev.kubeskim.config;

import dev.kubeskim.meta.ObjectKey;
import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithDefault;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Every {@code skim.} setting, with its type and default. docs/configuration.md explains them. */
@ConfigMapping(prefix = "skim")
public interface SkimConfig {
  Map<String, Resource> resources();

  @WithDefault("30s")
  Duration heartbeat();

  Optional<Path> snapshotDir();

  @WithDefault("false")
  boolean reload();

  Optional<String> upstream();

  Optional<Path> upstreamCa();

  /** The namespace of the fleet's Leases, and its name. */
  Optional<ObjectKey> fleet();

  @WithDefault("0")
  Duration drain();

  @WithDefault("none")
  Forwarding forward();

  Auth auth();

  Limits limits();

  /** Under {@code skim.resources.NAME}. The texts have grammars, which the reader applies. */
  interface Resource {
    Optional<String> resource();

    Optional<String> exclude();

    Optional<String> namespaces();

    @WithDefault("false")
    boolean optionalNamespaces();

    Optional<String> namespaceSelector();

    Optional<String> labelSelector();

    Optional<String> fieldSelector();

    Optional<String> keep();

    Optional<String> drop();

    @WithDefault("true")
    boolean stripBookkeeping();

    Optional<String> indexes();

    @WithDefault("false")
    boolean skipUnchanged();

    @WithDefault("false")
    boolean optional();

    Optional<Boolean> persist();

    Optional<Long> maxBytes();
  }

  /** How callers are reviewed. */
  interface Auth {
    Optional<String> mode();

    Optional<List<String>> audiences();

    @WithDefault("10s")
    Duration cacheTtl();

    @WithDefault("5m")
    Duration outageGrace();

    Optional<Duration> streamRecheck();
  }

  /** What clients may hold, and what wildcards may bring in. */
  interface Limits {
    @WithDefault("500")
    int resources();

    @WithDefault("10000")
    int streams();

    @WithDefault("1024")
    int snapshots();

    @WithDefault("2000")
    int reviews();

    @WithDefault("32M")
    long bufferedBytes();
  }
}
