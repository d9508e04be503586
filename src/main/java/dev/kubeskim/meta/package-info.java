/** Kubernetes' own vocabulary: resources, object and list metadata, verbs and Status. */
@org.jspecify.annotations.NullMarked
package dev.kubeskim.meta;
