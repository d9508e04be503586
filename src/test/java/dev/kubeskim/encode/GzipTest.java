package dev.kubeskim.encode;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GzipTest {
  /** A table's head has the CRD's descriptions of its columns, which can be of any length. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 65_535, 65_536, 200_000})
  void aHeadOfAnyLengthComesOutWhole(int length) throws IOException {
    Random random = new Random(length);
    byte[][] body = {new byte[length], new byte[150_000], new byte[0], new byte[3]};
    List.of(body).forEach(random::nextBytes);

    byte[] gzipped = Json.concat(Gzip.of(List.of(body)).toArray(byte[][]::new));

    assertThat(new GZIPInputStream(new ByteArrayInputStream(gzipped)).readAllBytes())
        .isEqualTo(Json.concat(body));
  }
}
