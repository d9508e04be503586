/** Field paths, and trimming and lookup over compact JSON bytes. */
@NullMarked
package dev.kubeskim.json;

import org.jspecify.annotations.NullMarked;
