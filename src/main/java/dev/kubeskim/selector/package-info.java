/** Parsing and matching of label and field selectors. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.selector;
