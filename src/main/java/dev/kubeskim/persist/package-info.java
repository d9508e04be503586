/** Keeps each store's last state in a file, and loads it at the next start. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.persist;
