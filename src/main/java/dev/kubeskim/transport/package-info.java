/** Gets bytes to a socket, however slow the client. It knows nothing of Kubernetes. */
@NullMarked
package dev.kubeskim.transport;

import org.jspecify.annotations.NullMarked;
