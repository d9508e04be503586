/** Reads and checks the settings. */
@NullMarked
package dev.kubeskim.config;

import org.jspecify.annotations.NullMarked;
