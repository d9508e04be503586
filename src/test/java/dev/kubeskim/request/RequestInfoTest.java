package dev.kubeskim.request;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.meta.Verb;
import dev.kubeskim.selector.FieldSelector;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestInfoTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /api/v1/secrets                    | metadata.name=kube-skim-probe                 | ''
          /api/v1/secrets                    | metadata.name=kube-skim-probe,metadata.name=a | a
          /api/v1/secrets                    | metadata.name=z,metadata.name=a               | a
          /api/v1/namespaces/kube-skim-probe | ''                                            | kube-skim-probe
          """)
  void onlyAProbeOfAChainNeedsTheRightToEveryName(String path, String fields, String reviewed) {
    RequestInfo info =
        new RequestInfo(
            ResourcePath.of(List.of(path.substring(1).split("/", -1))),
            Verb.LIST,
            FieldSelector.parse(fields));

    assertThat(info.attributesInChain().name()).isEqualTo(reviewed);
  }
}
