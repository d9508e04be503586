/** The command line, settings, wiring, start and stop. */
@NullMarked
package dev.kubeskim;

import org.jspecify.annotations.NullMarked;
