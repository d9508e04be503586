/** Discovery, and the reflectors that fill the caches from the apiserver. */
@NullMarked
package dev.kubeskim.upstream;

import org.jspecify.annotations.NullMarked;
