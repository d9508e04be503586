package dev.kubeskim.transport;

import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/**
 * A client that holds memory while it is the one being waited for.
 *
 * @param eventLoop where {@code shed} must run
 * @param shed cuts the client off, or says false if it has moved on meanwhile
 */
public record Laggard(Executor eventLoop, BooleanSupplier shed) {}
