package dev.kubeskim.request;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.http.HttpMethod;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TargetTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /api/v1/pods/          | ''             | /api/v1/pods
          /api/v1%2fpods//       | a=b+c%2C&&d    | /api/v1/pods?a=b+c%2C&&d
          /api/v1/namespaces//x  | ''             | /api/v1/namespaces//x
          /apis/a/v/r/system:a+b | ''             | /apis/a/v/r/system:a%2Bb
          /api/v1/r/a%3Fb%23;c   | a=#b           | /api/v1/r/a%3Fb%23%3Bc?a=%23b
          /api/v1/r/%C3%A9       | ''             | /api/v1/r/%C3%A9
          /                      | ''             | /
          """)
  void whatIsSentMeansWhatWasRead(String path, String query, String sent) {
    assertThat(target(path, query).uri()).isEqualTo(sent);
  }

  /** HTTP/2 can carry what would end a line of HTTP/1.1. */
  @Test
  void noByteOfAUrlCanBeginAnotherRequest() {
    for (char c = 0; c < 256; c++) {
      Target read = target("/api/v1/pods/a" + c + "b", "x=a" + c + "b");
      if (read != null) {
        String[] sent = read.uri().split("\\?", 2);
        assertThat(read.uri()).matches("[!-~]+");
        assertThat(target(sent[0], sent[1]).segments()).isEqualTo(read.segments());
      }
    }
    assertThat(target("/api/v1/pods/a b", "x\r\ny").uri()).isEqualTo("/api/v1/pods/a%20b?x%0D%0Ay");
  }

  private static Target target(String path, String query) {
    return RequestParser.parse(HttpMethod.GET, path, query, null).target();
  }
}
