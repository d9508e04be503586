/** How memory is shared out, and what is counted against each share. */
@NullMarked
package dev.kubeskim.memory;

import org.jspecify.annotations.NullMarked;
