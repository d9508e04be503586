/** The commands. */
@NullMarked
package dev.kubeskim.cli;

import org.jspecify.annotations.NullMarked;
