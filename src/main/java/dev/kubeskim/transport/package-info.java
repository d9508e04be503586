/**
 * Counts what connections hold, and gets bytes to a socket, however slow the client. It knows
 * nothing of Kubernetes.
 */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.transport;
