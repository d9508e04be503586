/** Replicas that share an address tell each other their shapes, and fence off an old one. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.fleet;
