package dev.kubeskim.handler;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.auth.Caller;
import dev.kubeskim.cache.Attendance;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.View;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceAttributes;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.query.Clearance;
import dev.kubeskim.request.ApiRequest;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out what a caller may list, for a request that needs many rights. It asks about each
 * resource as a whole, and under {@code allowedOnly} then about the namespaces of those that were
 * denied. Which these are does not depend on what the selectors match, so the reviews tell nothing
 * of that. One thread has it at a time.
 */
final class AccessSurvey {
  /** About what a review takes while it is under way. */
  private static final int REVIEW_BYTES = 600;

  private record Question(CachedResource resource, String namespace) {
    ResourceAttributes attributes() {
      ResourceType type = requireNonNull(resource.type());
      return new ResourceAttributes(
          Verb.LIST.toString(), type.group(), type.version(), type.plural(), "", namespace, "");
    }
  }

  /**
   * All that decides a survey's outcome. Requests with an equal one share it while it is under way.
   *
   * @param namespace the one that a review can be confined to, or null
   * @param choices the only ones that the field selector can match, or null
   */
  record Subject(
      Caller caller,
      List<CachedResource> resources,
      boolean allowedOnly,
      @Nullable String namespace,
      @Nullable Set<String> choices) {
    static Subject of(Caller caller, List<CachedResource> resources, ApiRequest.Read request) {
      boolean allowedOnly = request.options().allowedOnly();
      String asked =
          allowedOnly
              ? request.info().onlyNamespace()
              : request.options().query().filter().namespace();
      // What is no namespace's name has no objects, and is not worth sending to the apiserver.
      return new Subject(
          caller,
          resources,
          allowedOnly,
          asked == null || ObjectMeta.isNamespace(asked) ? asked : "",
          request.info().namespaceChoices());
    }
  }

  private final AccessSurveys means;
  private final Subject subject;

  private final Map<CachedResource, Clearance.Verdicts> limited = new HashMap<>();
  private final List<CachedResource> byNamespace = new ArrayList<>();
  private @Nullable Long dueAt;

  AccessSurvey(AccessSurveys means, Subject subject) {
    this.means = means;
    this.subject = subject;
  }

  CompletableFuture<Clearance> run(Executor worker) {
    List<Question> wholes =
        subject.resources().stream()
            .map(
                each ->
                    new Question(
                        each,
                        isNamespaced(each) ? requireNonNullElse(subject.namespace(), "") : ""))
            .toList();
    return ask(wholes, 0)
        .thenAccept(allowed -> noteWholes(wholes, allowed))
        .thenCompose(
            done ->
                byNamespace.isEmpty()
                    ? CompletableFuture.completedFuture(null)
                    : CompletableFuture.supplyAsync(this::askByNamespace, worker)
                        .thenCompose(Function.identity()))
        .thenApply(done -> clearance());
  }

  private void noteWholes(List<Question> wholes, BitSet allowed) {
    for (int i = 0; i < wholes.size(); i++) {
      Question question = wholes.get(i);
      CachedResource resource = question.resource();
      if (allowed.get(i)) {
        if (subject.allowedOnly() && !question.namespace().isEmpty()) {
          limited.put(resource, new Clearance.Verdicts(Set.of(question.namespace()), null));
        }
      } else if (!subject.allowedOnly()) {
        throw StatusException.forbidden(
            subject.caller().denial(question.attributes())
                + "; allowedOnly=true lists what you may");
      } else if (subject.namespace() == null && isNamespaced(resource)) {
        byNamespace.add(resource);
      } else {
        limited.put(resource, new Clearance.Verdicts(Set.of(), null));
      }
    }
  }

  private CompletableFuture<Void> askByNamespace() {
    List<Question> questions = new ArrayList<>();
    for (CachedResource resource : byNamespace) {
      namespacesOf(resource)
          .limit(Math.max(0, means.limit() + 1L - questions.size()))
          .forEach(each -> questions.add(new Question(resource, each)));
    }
    return ask(questions, subject.resources().size())
        .thenAccept(allowed -> noteNamespaces(questions, allowed));
  }

  /** Those that have a store of their own, that the request names, or else that have objects. */
  private Stream<String> namespacesOf(CachedResource resource) {
    Set<String> choices = subject.choices();
    if (hasStoresByNamespace(resource)) {
      return Attendance.namespaces(resource.stores()).stream()
          .filter(each -> choices == null || choices.contains(each));
    }
    if (choices != null) {
      return choices.stream().filter(ObjectMeta::isNamespace);
    }
    View view = resource.stores().get(0).view();
    return view == null ? Stream.empty() : view.snapshot().namespaces();
  }

  private void noteNamespaces(List<Question> questions, BitSet verdicts) {
    int at = 0;
    for (CachedResource resource : byNamespace) {
      List<String> allowed = new ArrayList<>();
      List<String> denied = new ArrayList<>();
      for (; at < questions.size() && questions.get(at).resource().equals(resource); at++) {
        (verdicts.get(at) ? allowed : denied).add(questions.get(at).namespace());
      }
      limited.put(
          resource,
          new Clearance.Verdicts(
              Set.copyOf(allowed),
              hasStoresByNamespace(resource) || subject.choices() != null
                  ? null
                  : Set.copyOf(denied)));
    }
  }

  /** The positions of the questions to which the answer is yes. */
  private CompletableFuture<BitSet> ask(List<Question> questions, int askedBefore) {
    if (askedBefore + questions.size() > means.limit()) {
      // With no Retry-After, since it would need as many the next time.
      throw new StatusException(
          429,
          "TooManyRequests",
          "over the limit of %s access reviews for one request (skim.limits.reviews); name your namespaces, as in fieldSelector=metadata.namespace in (a,b), or fewer resources"
              .formatted(means.limit()));
    }
    List<ResourceAttributes> actions = questions.stream().map(Question::attributes).toList();
    Reservation memory = means.reserve((long) REVIEW_BYTES * actions.size());
    return CompletableFuture.completedFuture(actions)
        .thenCompose(subject.caller()::review)
        .whenComplete((rights, failure) -> memory.release())
        .thenApply(
            rights -> {
              long due = means.clock().read() + rights.dueIn().toNanos();
              dueAt = dueAt == null || due - dueAt < 0 ? due : dueAt;
              return rights.allowed();
            });
  }

  private Clearance clearance() {
    // It may be kept for long, and must not keep the survey.
    Ticker clock = means.clock();
    long due = requireNonNull(dueAt);
    return new Clearance(Map.copyOf(limited), () -> clock.read() - due >= 0);
  }

  private static boolean isNamespaced(CachedResource resource) {
    return requireNonNull(resource.type()).namespaced();
  }

  private static boolean hasStoresByNamespace(CachedResource resource) {
    return resource.stores().get(0).namespace() != null;
  }
}
