/** Plans a query and runs it on a snapshot. It knows nothing of HTTP. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.query;
