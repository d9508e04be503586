package dev.kubeskim.kubeconfig;

import java.util.List;

/**
 * A cluster, and our user on it.
 *
 * @param name empty for a pod's credentials
 * @param warnings one line for each field that is set and has no effect, for kubectl or for us
 */
public record Context(String name, Cluster cluster, AuthInfo user, List<String> warnings) {}
