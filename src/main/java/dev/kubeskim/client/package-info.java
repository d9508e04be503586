/** Sends requests to the apiserver as our user: credentials, TLS and proxies. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.client;
