package dev.kubeskim.auth;

import dev.kubeskim.auth.Reviewer.User;
import dev.kubeskim.json.Digest;

/** What the result of a SubjectAccessReview is remembered under. */
record Attempt(User user, Digest action) {}
