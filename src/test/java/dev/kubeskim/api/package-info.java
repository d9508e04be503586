/**
 * docs/api.md and docs/queries.md, tested on one running service whose caches the tests fill. It
 * has no apiserver.
 */
package dev.kubeskim.api;
