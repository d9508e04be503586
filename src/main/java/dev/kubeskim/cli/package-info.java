/** The commands. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.cli;
