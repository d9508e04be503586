package dev.kubeskim.testbed;

import java.util.Map;

/** Answers to access reviews, for {@link ScriptedUpstream#onReview}. */
public final class ScriptedReviews {
  /** Takes any token as the user of that name, and allows everything. */
  public static final Script ALLOW =
      exchange -> {
        Object user = Map.of("username", Json.parse(exchange.body()).at("/spec/token").asText());
        Object status = Map.of("authenticated", true, "user", user, "allowed", true);
        Script.body(Json.json(Map.of("status", status)).toString()).play(exchange);
      };

  private ScriptedReviews() {}
}
