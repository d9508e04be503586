package dev.kubeskim.auth;

import java.time.Duration;
import java.util.List;

/**
 * How callers are reviewed.
 *
 * @param audiences if not empty, a token must be bound to one of these
 * @param cacheTtl how long a review's answer is reused
 * @param outageGrace how much longer an "allow" holds while reviews cannot be made
 */
public record AuthSettings(List<String> audiences, Duration cacheTtl, Duration outageGrace) {}
