/** Authentication and authorization, delegated to the apiserver. */
@NullMarked
package dev.kubeskim.auth;

import org.jspecify.annotations.NullMarked;
