/** The chain that every request on the API port passes through, and its start and stop. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.server;
