package dev.kubeskim.api;

import dev.kubeskim.cache.ObjectKey;
import dev.kubeskim.cache.View;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What evaluations share: the retained pages, and the cache of answers. */
record Evaluator(Pages pages, AnswerCache answers) {
  /** Plans the answer to a question, or the page of it that follows a key. */
  Evaluation plan(Source source, Question question, List<View> views, @Nullable ObjectKey after) {
    return new Evaluation(this, source, question, views, after);
  }
}
