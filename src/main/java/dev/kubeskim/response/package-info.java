/** Turns a result, a watch event or a failure into an HTTP response. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.response;
