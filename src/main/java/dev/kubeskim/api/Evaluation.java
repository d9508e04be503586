package dev.kubeskim.api;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.Fingerprint;
import dev.kubeskim.cache.Metadata;
import dev.kubeskim.cache.ObjectKey;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers one question from some views. Making one only plans; {@link #run} does the work. */
final class Evaluation {
  /** A body up to this size is made once and written at once. */
  static final int MAX_KEPT_BYTES = 512 << 10;

  /** About a millisecond of work, in stored bytes times effort. More goes to a worker. */
  static final long EVENT_LOOP_COST = 4 << 20;

  /** The effort of reading one field of an object, as in {@link Shape#effort}. */
  private static final int LOOKUP_EFFORT = 8;

  private static final int REFERENCE_BYTES = 4;

  private final Source source;
  private final Question question;
  private final List<View> views;

  private final Shape shape;
  private final Iterable<StoredObject> matches;
  private final int candidates;
  private final LongPredicate readsAtMost;

  /** Plans the answer to a question, or the page of it that follows a key. */
  Evaluation(Source source, Question question, List<View> views, @Nullable ObjectKey after) {
    this.source = source;
    this.question = question;
    this.views = views;

    this.shape = Shape.of(question, source.resource().spec(), views.get(0).type());
    if (question.name().isEmpty()) {
      Selection selection = new Selection(views, question.filter(), after);
      this.matches = selection;
      this.candidates = selection.candidates();
      this.readsAtMost = selection::readsAtMost;
    } else {
      StoredObject object = named();
      this.matches = List.of(object);
      this.candidates = 1;
      this.readsAtMost = bytes -> object.json().length <= bytes;
    }
  }

  /** The effort that the question takes for each candidate. */
  static int effort(Question question, Shape shape) {
    int lookups = question.filter().fields().conditions().size() + 2 * question.sortBy().size();
    return shape.effort()
        + question.filter().labels().requirements().size() / 4
        + LOOKUP_EFFORT * lookups;
  }

  /** Whether there are at most so many stored bytes to read. */
  boolean readsAtMost(long bytes) {
    return readsAtMost.test(bytes);
  }

  boolean fitsEventLoop() {
    return readsAtMost(EVENT_LOOP_COST / effort(question, shape));
  }

  private StoredObject named() {
    View view = views.get(0);
    String namespace = requireNonNullElse(question.filter().namespace(), "");
    StoredObject object = view.snapshot().get(namespace, question.name());
    if (object == null) {
      throw StatusException.noSuchObject(view.type(), question.name(), scopeNote());
    }
    return object;
  }

  private String scopeNote() {
    ResourceSpec spec = source.resource().spec();
    String selectors =
        Stream.of(spec.labelSelector(), spec.fieldSelector())
            .filter(selector -> !selector.isEmpty())
            .collect(Collectors.joining(" and "));
    return selectors.isEmpty() ? "" : " among the cached objects, which match " + selectors;
  }

  /** The objects that match, in the answer's order. */
  private Iterable<StoredObject> objects() {
    return question.single()
        ? List.of(theOnlyMatch())
        : question.sortBy().isEmpty() ? matches : SortKey.sort(matches, question.sortBy());
  }

  /** The objects of an answer that is known to have so many. */
  Iterable<StoredObject> objects(long count) {
    return cut(objects(), count);
  }

  /** Lets go of the part of a sorted list that the limit leaves out. */
  private static Iterable<StoredObject> cut(Iterable<StoredObject> objects, long count) {
    return objects instanceof List<StoredObject> all && all.size() > count
        ? List.copyOf(all.subList(0, (int) count))
        : objects;
  }

  Answer run(Pages pages) {
    Iterable<StoredObject> objects = objects();
    long limit = question.limit() == 0 ? Long.MAX_VALUE : question.limit();
    Fingerprint content = new Fingerprint();
    byte[] separator = shape.separator();
    List<byte[]> pieces = new ArrayList<>(2 * Math.min(candidates, 512) + 2);
    pieces.add(Shape.NOTHING);
    long length = 0;
    long count = 0;
    long largestMade = 0;
    StoredObject last = null;
    Iterator<StoredObject> rest = objects.iterator();
    for (; count < limit && rest.hasNext(); count++) {
      last = rest.next();
      if (length > MAX_KEPT_BYTES && !shape.isTagged()) {
        largestMade = Math.max(largestMade, last.json().length);
        continue;
      }
      byte[] item = shape.item(last.json());
      largestMade = Math.max(largestMade, item == last.json() ? 0 : item.length);
      content.add(shape.fingerprint(last, item));
      if (length <= MAX_KEPT_BYTES) {
        pieces.add(count == 0 ? Shape.NOTHING : separator);
        pieces.add(item);
        length += (count == 0 ? 0 : separator.length) + item.length;
      }
    }

    long version =
        question.isForOneObject() && last != null && !shape.isTagged()
            ? Long.parseLong(Metadata.version(last.json()).text())
            : Source.version(views);
    ListMeta meta = ListMeta.at(version);
    Long remaining = null;
    if (question.isRanking()) {
      remaining = question.limit() == 0 ? null : (Long) count(rest);
    } else if (last != null && rest.hasNext()) {
      String token =
          pages.next(source, question, views, new ObjectKey(last.namespace(), last.name()));
      meta =
          new ListMeta(
              version,
              token,
              question.filter().hasSelectors() ? null : (Long) (candidates - count));
    }

    pieces.set(0, shape.head(meta));
    pieces.add(shape.tail());

    // An iterator has an item, and the next one while it is made.
    long workingBytes = 2 * largestMade;
    long orderBytes = question.sortBy().isEmpty() ? 0 : REFERENCE_BYTES * count;
    boolean kept = length <= MAX_KEPT_BYTES;
    return new Answer(
        new Body(shape, meta, views, cut(objects, count), count, workingBytes, orderBytes),
        kept ? pieces : null,
        null,
        kept ? Outlet.length(pieces) : Answer.UNMEASURED,
        shape.isTagged() && meta.continueToken() == null ? etag(content) : null,
        remaining);
  }

  private String etag(Fingerprint items) {
    byte[] head = shape.head(ListMeta.at(0));
    return "W/\"" + HexFormat.of().toHexDigits(items.add(head).value()) + "\"";
  }

  private StoredObject theOnlyMatch() {
    String type = views.get(0).type().qualifiedName();
    Iterator<StoredObject> all = matches.iterator();
    if (!all.hasNext()) {
      throw StatusException.notFound("no " + type + " match" + scopeNote());
    }
    StoredObject first = all.next();
    long others = count(all);
    if (others > 0) {
      throw new StatusException(
          409, "Conflict", (others + 1) + " " + type + " match, but single=true needs one");
    }
    return first;
  }

  private static long count(Iterator<StoredObject> objects) {
    long count = 0;
    for (; objects.hasNext(); objects.next()) {
      count++;
    }
    return count;
  }
}
