/** Kubernetes' own vocabulary: resources, object and list metadata, verbs and Status. */
@NullMarked
package dev.kubeskim.meta;

import org.jspecify.annotations.NullMarked;
