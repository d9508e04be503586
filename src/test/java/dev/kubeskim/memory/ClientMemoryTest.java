package dev.kubeskim.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.memory.ClientMemory.Use;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClientMemoryTest {
  private static final long MIB = 1 << 20;

  private final MemoryBudget budget = new MemoryBudget(64 * MIB, 32 * MIB);
  private final ClientMemory memory = new ClientMemory(budget);
  private final BufferLimit buffers = new BufferLimit(budget, memory);

  @ParameterizedTest
  @CsvSource({
    "18, false, '[LASTING, LONG, CONNECTION, SHORT]'",
    "19, true, '[LASTING, LONG, CONNECTION, SHORT]'",
    "20, true, '[LONG, CONNECTION, SHORT]'",
    "23, true, '[CONNECTION, SHORT]'",
    "24, true, '[SHORT]'",
    "25, true, '[]'"
  })
  void sheddingComesFirstAndThenOneUseAfterAnotherIsRefused(
      long mib, boolean isShort, String uses) {
    memory.add(mib * MIB);

    assertThat(memory.isShort()).isEqualTo(isShort);
    assertThat(Arrays.stream(Use.values()).filter(use -> memory.hasRoom(use, 0)).toList())
        .hasToString(uses);
  }

  @Test
  void loansShareWhatIsUnusedAndNeverCauseARefusal() {
    ClientMemory.Loan pages = memory.loan();
    ClientMemory.Loan readers = memory.loan();
    memory.add(4 * MIB);
    pages.set(16 * MIB);

    assertThat(readers.room()).isEqualTo(4 * MIB);
    assertThat(memory.hasRoom(Use.LASTING, 15 * MIB)).isTrue();
    memory.add(15 * MIB);
    assertThat(pages.room()).isEqualTo(5 * MIB);
  }

  @Test
  void onlyBuffersOnTheHeapCountInIt() {
    buffers.reserveOffHeap(30 * MIB);
    Reservation onHeap = buffers.reserve(MIB);
    assertThat(memory.used()).isEqualTo(MIB);

    onHeap.release();

    assertThat(memory.used()).isZero();
    assertThat(buffers.used()).isEqualTo(30 * MIB);
  }

  @Test
  void shortResponsesGoOnToTwiceTheLimitOfBuffers() {
    buffers.reserveOffHeap(32 * MIB);
    buffers.checkRoom(BufferLimit.CHUNK_BYTES);
    assertThatThrownBy(() -> buffers.checkRoom(BufferLimit.CHUNK_BYTES + 1))
        .hasMessageContaining("buffered-bytes");

    buffers.reserveOffHeap(32 * MIB);

    assertThatThrownBy(() -> buffers.checkRoom(1)).hasMessageContaining("buffered-bytes");
  }
}
