/** The chain that every request on the API port passes through, and its start and stop. */
@NullMarked
package dev.kubeskim.server;

import org.jspecify.annotations.NullMarked;
