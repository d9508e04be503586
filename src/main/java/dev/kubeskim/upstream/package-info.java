/** Discovery, and the reflectors that fill the caches from the apiserver. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.upstream;
