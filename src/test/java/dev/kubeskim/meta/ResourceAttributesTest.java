package dev.kubeskim.meta;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ResourceAttributesTest {
  @Test
  void theKeyOfALongNameIsShortAndTellsItFromEveryOther() {
    String stem = "a".repeat(30_000);

    assertThat(key(stem + "x").name()).hasSizeLessThan(100);
    assertThat(key(stem + "x")).isEqualTo(key(stem + "x")).isNotEqualTo(key(stem + "y"));
  }

  private static ResourceAttributes key(String name) {
    return new ResourceAttributes("get", "example.com", "v1", "widgets", "", "", name).asKey();
  }
}
