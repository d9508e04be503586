/** Finds what to cache, and reads it from the apiserver: for the caches, and for the commands. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.upstream;
