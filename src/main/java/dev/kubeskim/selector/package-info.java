/** Parsing and matching of label and field selectors. */
@NullMarked
package dev.kubeskim.selector;

import org.jspecify.annotations.NullMarked;
