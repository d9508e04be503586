package dev.kubeskim.upstream;

import java.time.Duration;
import java.util.function.UnaryOperator;

/**
 * A GET, and how long to wait for its headers and its body.
 *
 * @param phase begins the message of any failure
 * @param large whether the reply is worth compressing, and reading well ahead
 * @param forBody gives the limit of each wait for more bytes, from the time since the headers
 */
record Request(
    String phase,
    String path,
    boolean large,
    Duration forHeaders,
    UnaryOperator<Duration> forBody) {
  Request(String phase, String path, boolean large, Duration timeout) {
    this(phase, path, large, timeout, sinceHeaders -> timeout);
  }
}
