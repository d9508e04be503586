package dev.kubeskim;

import dev.kubeskim.api.Limits;
import dev.kubeskim.auth.AuthSettings;
import dev.kubeskim.cache.ResourceSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The checked settings.
 *
 * @param auth null if everybody who can connect may read
 * @param onLoopback whether the API listens on a loopback address
 */
record Settings(
    List<ResourceSpec> resources, @Nullable AuthSettings auth, boolean onLoopback, Limits limits) {}
