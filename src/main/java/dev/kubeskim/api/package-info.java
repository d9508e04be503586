/** The HTTP API: from a request to a query, and on to an answer or a watch stream. */
@NullMarked
package dev.kubeskim.api;

import org.jspecify.annotations.NullMarked;
