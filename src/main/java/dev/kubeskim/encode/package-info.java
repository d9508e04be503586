/** Turns objects into bytes: JSON, rows, TSV, gauges, Tables, watch events and gzip. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.encode;
