package dev.kubeskim.testbed;

import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;

/** The code blocks of docs/recipes.md. */
public final class Recipes {
  private static final String PAGE =
      Unchecked.get(() -> Files.readString(Scratch.ROOT.resolve("docs/recipes.md")));

  private Recipes() {}

  /** All blocks in a language. */
  public static List<String> blocks(String language) {
    return blocks(PAGE, language);
  }

  /** The first block in a language under a heading. */
  public static String block(String heading, String language) {
    return blocks(PAGE.substring(PAGE.indexOf("\n## " + heading + "\n")), language).get(0);
  }

  private static List<String> blocks(String markdown, String language) {
    return Pattern.compile("(?ms)^```" + language + "\n(.*?)^```$")
        .matcher(markdown)
        .results()
        .map(match -> match.group(1))
        .toList();
  }
}
