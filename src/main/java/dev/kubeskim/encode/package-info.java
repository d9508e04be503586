/** Turns objects into bytes: JSON, rows, TSV, Tables, watch events and gzip. */
@NullMarked
package dev.kubeskim.encode;

import org.jspecify.annotations.NullMarked;
