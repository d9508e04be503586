package dev.kubeskim.api;

import static java.util.function.UnaryOperator.identity;

import dev.kubeskim.cache.View;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.UnaryOperator;

/** Gets answers the cheapest way: from the cache, else on the event loop, else on a worker. */
final class Evaluator {
  private final AnswerCache answers;
  private final Pages pages;
  private final Workers workers;
  private final Outlet outlet;

  Evaluator(Pages pages, Workers workers, Outlet outlet, RequestMetrics metrics) {
    this.answers = new AnswerCache(metrics);
    this.pages = pages;
    this.workers = workers;
    this.outlet = outlet;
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
    boolean cacheable =
        !read.query().pretty() && (get == null || !get.readsAtMost(Gzip.FROM_BYTES));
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
    if (evaluation.fitsEventLoop()) {
      return Future.succeededFuture(then.apply(evaluation.run(pages)));
    }
    // While there is no room, no long work is begun but what may end in a 304.
    if (read.exchange().ifNoneMatch() == null) {
      outlet.checkRoom();
    }
    return workers
        .admit(
            read.exchange().context(), () -> Parcel.pack(then.apply(evaluation.run(pages)), outlet))
        .map(Parcel::arrive);
  }

  /** The answer, or its first page, made on this worker however long that takes. */
  Parcel answerHere(Source source, Question question, List<View> views) {
    Answer answer = answers.get(source, question, views);
    if (answer == null) {
      Answer made = new Evaluation(source, question, views, null).run(pages);
      answer = answers.offer(source, question, views, made);
    }
    return Parcel.pack(answer, outlet);
  }
}
