package dev.kubeskim.json;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FingerprintTest {
  /** Replicas of different releases must agree on ETags, however each buffers the numbers. */
  @ParameterizedTest
  @ValueSource(ints = {0, 2, 3, 128, 129, 1000})
  void numbersAddedOneByOneHashAsTheirBytesDo(int count) {
    Fingerprint added = new Fingerprint();
    ByteBuffer all = ByteBuffer.allocate(count * Long.BYTES + 1);
    for (long number = 0; number < count; number++) {
      added.add(number);
      all.putLong(number);
    }

    assertThat(added.endWith(new byte[] {7})).isEqualTo(Fingerprint.of(all.put((byte) 7).array()));
  }
}
