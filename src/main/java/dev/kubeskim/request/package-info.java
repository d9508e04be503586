/** Turns a URL and its headers into a typed, valid request. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.request;
