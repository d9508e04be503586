/** Turns objects into bytes: JSON, rows, TSV, Tables, watch events and gzip. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.encode;
