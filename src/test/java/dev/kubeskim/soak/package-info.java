/**
 * The long run behind {@code hack/soak}, which {@code mvn verify} leaves out. The seed fixes the
 * writes, the faults and each reader's questions, but not how they interleave.
 */
package dev.kubeskim.soak;
