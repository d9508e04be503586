/** One handler for each kind of request: get and list, long poll, watch, discovery. */
@NullMarked
package dev.kubeskim.handler;

import org.jspecify.annotations.NullMarked;
