/** client-go's dialect of JSONPath, in which printer columns are written, on compact JSON bytes. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.jsonpath;
