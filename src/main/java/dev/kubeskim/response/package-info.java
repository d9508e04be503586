/** Turns a result, a watch event or a failure into an HTTP response. */
@NullMarked
package dev.kubeskim.response;

import org.jspecify.annotations.NullMarked;
