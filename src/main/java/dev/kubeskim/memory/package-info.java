/** How memory is shared out, and what is counted against each share. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.memory;
