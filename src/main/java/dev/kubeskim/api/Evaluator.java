package dev.kubeskim.api;

import dev.kubeskim.cache.View;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Supplier;

/** Gets answers the cheapest way: from the cache, else on the event loop, else on a worker. */
final class Evaluator {
  private final AnswerCache answers = new AnswerCache();
  private final Pages pages;
  private final Workers workers;

  Evaluator(Pages pages, Workers workers) {
    this.pages = pages;
    this.workers = workers;
  }

  /** The answer or page that a read asks for. It is called, and completes, on the read's loop. */
  Future<Answer> answer(Read read, List<View> views) {
    Source source = read.source();
    Question question = read.question();
    String token = read.query().continueToken();
    Answer cached = token.isEmpty() ? answers.get(source, question, views) : null;
    if (cached != null) {
      return Future.succeededFuture(cached);
    }
    Pages.Resumption page = token.isEmpty() ? null : pages.resume(source, question, token);
    Evaluation evaluation =
        page == null
            ? new Evaluation(source, question, views, null)
            : new Evaluation(source, question, page.views(), page.after());
    Supplier<Answer> work =
        page == null
            ? () -> answers.offer(source, question, views, evaluation.run(pages))
            : () -> evaluation.run(pages);
    return evaluation.fitsEventLoop()
        ? Future.succeededFuture(work.get())
        : workers.admit(read.exchange().context(), work);
  }

  /** The answer, or its first page, made on this thread however long that takes. */
  Answer answerHere(Source source, Question question, List<View> views) {
    Answer cached = answers.get(source, question, views);
    return cached != null
        ? cached
        : answers.offer(
            source, question, views, new Evaluation(source, question, views, null).run(pages));
  }
}
