/** Plans a query and runs it on a snapshot. It knows nothing of HTTP. */
@NullMarked
package dev.kubeskim.query;

import org.jspecify.annotations.NullMarked;
