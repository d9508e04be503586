/** Immutable objects, snapshots, indexes, the change log and sync state. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.cache;
