package dev.kubeskim.it;

import static dev.kubeskim.testbed.Json.json;
import static dev.kubeskim.testbed.ScriptedUpstream.widget;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Exchange;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is asked of the apiserver, and replies that a real one cannot be made to give. */
class IngestIT {
  private static final String TEXT = "😀é€👨‍👩‍👧".repeat(5);
  private static final String NUMBERS = "[9007199254740993,1e+21,1.50,-0,1E-400]";
  private static final String BODY =
      """
      {'metadata': {'labels':
         {'app': 'shop', 'null': null, 'number': 1, 'array': ['a'], 'flag': true, 'zone': 'z'}},
       'spec': {'text': '%s', 'numbers': 'NUMBERS'}}
      """
          .formatted(TEXT);

  @AutoClose private static ScriptedUpstream upstream;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    upstream = ScriptedUpstream.start();
    upstream.onList(Script.list(4711, object("listed", 12)).inChunksOf(1));
    skim = Skim.on(upstream).start();
    upstream.emit(Script.event("ADDED", object("watched", 4712)).inChunksOf(1));
    skim.eventually(() -> skim.api().get(ScriptedUpstream.path("watched")).ok());
  }

  private static String object(String name, long version) {
    return widget(name, version, BODY).replace("\"NUMBERS\"", NUMBERS);
  }

  @Test
  void aSchemalessListFillsTheCacheAndTheFirstWatchStartsFromItsVersion() {
    assertThat(skim.api().get(ScriptedUpstream.PATH).names()).containsExactly("listed", "watched");
    assertThat(upstream.watches().get(0).query("resourceVersion")).isEqualTo("4711");
  }

  @Test
  void theListIsAskedForInPagesAndNotFromTheWatchCache() {
    Exchange list = upstream.lists().get(0);

    assertThat(Integer.parseInt(list.query("limit"))).isPositive();
    assertThat(list.query("resourceVersion")).isNull();
  }

  @Test
  void upstreamIsAskedForJsonAlone() {
    assertThat(upstream.requests())
        .map(request -> request.header("Accept"))
        .containsOnly("application/json");
  }

  @ParameterizedTest
  @ValueSource(strings = {"listed", "watched"})
  void emojiAndNumbersSplitAcrossChunksComeBackUnchanged(String name) {
    assertThat(skim.api().get(ScriptedUpstream.path(name)).ok().text())
        .contains("{\"text\":\"%s\",\"numbers\":%s}".formatted(TEXT, NUMBERS));
  }

  @ParameterizedTest
  @ValueSource(strings = {"app=shop", "zone", "app in (shop),zone=z"})
  void aLabelThatIsNoStringDoesNotHideTheOthers(String selector) {
    assertThat(select(selector)).containsExactly("listed", "watched");
  }

  @Test
  void aNullLabelIsEmptyAndAnyOtherThatIsNoStringIsAbsent() {
    assertThat(select("null=,!number,!array,!flag")).containsExactly("listed", "watched");
    assertThat(List.of("number=1", "array=a", "flag=true", "!null"))
        .allSatisfy(selector -> assertThat(select(selector)).isEmpty());
    assertThat(skim.api().get(ScriptedUpstream.PATH).items())
        .map(item -> item.at("/metadata/labels"))
        .containsOnly(json("{'app': 'shop', 'null': '', 'zone': 'z'}"));
  }

  private static List<String> select(String selector) {
    return skim.api().get(ScriptedUpstream.PATH, "labelSelector", selector).names();
  }
}
