package dev.kubeskim.api;

import com.github.benmanes.caffeine.cache.Ticker;
import io.quarkus.test.Mock;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;

/** The clock for staleness. It stands still until a test moves it. */
@Mock
@Singleton
public final class FakeClock implements Ticker, InstantSource {
  private final AtomicLong nanos = new AtomicLong();

  public void passSeconds(long seconds) {
    nanos.addAndGet(Duration.ofSeconds(seconds).toNanos());
  }

  @Override
  public long read() {
    return nanos.get();
  }

  @Override
  public Instant instant() {
    return Instant.EPOCH.plusNanos(read());
  }
}
