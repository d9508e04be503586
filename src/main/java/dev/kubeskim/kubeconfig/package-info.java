/** Finds the apiserver and our user by kubectl's rules. It opens no connection. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.kubeconfig;
