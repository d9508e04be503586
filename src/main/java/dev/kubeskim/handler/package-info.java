/** One handler for each kind of request: get and list, long poll, watch, discovery. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.handler;
