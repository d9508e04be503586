/** Reads and checks the settings. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.config;
