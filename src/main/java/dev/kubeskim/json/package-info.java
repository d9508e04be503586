/** Field paths, and trimming and lookup over compact JSON bytes. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.json;
