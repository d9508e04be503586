/** Authentication and authorization, delegated to the apiserver. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.auth;
