/** Immutable objects, snapshots, indexes, the change log and sync state. */
@NullMarked
package dev.kubeskim.cache;

import org.jspecify.annotations.NullMarked;
