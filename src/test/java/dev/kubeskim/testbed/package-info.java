/**
 * What integration tests stand on: a real {@link dev.kubeskim.testbed.ControlPlane}, the packaged
 * service as a process ({@link dev.kubeskim.testbed.Skim}), and ways to come between the two. Every
 * process leaves its output under {@code target/testbed/}, in a folder named after the test class.
 */
package dev.kubeskim.testbed;
