/** Decides whether a request is served, forwarded or refused, and forwards it. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.forward;
