/** Health, metrics and the status page. */
@NullMarked
package dev.kubeskim.ops;

import org.jspecify.annotations.NullMarked;
