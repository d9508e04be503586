package dev.kubeskim.api;

import static java.util.function.UnaryOperator.identity;

import dev.kubeskim.cache.View;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.UnaryOperator;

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
    if (!token.isEmpty()) {
      Pages.Resumption page = pages.resume(source, question, token);
      return run(read, new Evaluation(source, question, page.views(), page.after()), identity());
    }
    // Caching saves nothing on an answer that is indented anew, or is one object too short to gzip.
    Evaluation get =
        question.name().isEmpty() ? null : new Evaluation(source, question, views, null);
    boolean cacheable = !read.query().pretty() && (get == null || get.cost() >= Gzip.FROM_BYTES);
    Answer cached = cacheable ? answers.get(source, question, views) : null;
    if (cached != null) {
      return Future.succeededFuture(cached);
    }
    return run(
        read,
        get != null ? get : new Evaluation(source, question, views, null),
        cacheable ? answer -> answers.offer(source, question, views, answer) : identity());
  }

  private Future<Answer> run(Read read, Evaluation evaluation, UnaryOperator<Answer> then) {
    return evaluation.fitsEventLoop()
        ? Future.succeededFuture(then.apply(evaluation.run(pages)))
        : workers.admit(read.exchange().context(), () -> then.apply(evaluation.run(pages)));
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
