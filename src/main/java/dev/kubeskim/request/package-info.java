/** Turns a URL and its headers into a typed, valid request. */
@NullMarked
package dev.kubeskim.request;

import org.jspecify.annotations.NullMarked;
