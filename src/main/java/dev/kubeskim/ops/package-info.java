/** Health, metrics and the status page. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.ops;
