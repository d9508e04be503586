package dev.kubeskim.forward;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Extent;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.request.ResourcePath;
import dev.kubeskim.request.Target;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import io.vertx.core.buffer.Buffer;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A forwarded write on a cached resource. Its answer tells how to see that a cache has it. */
final class OwnWrite {
  /** In DeleteOptions, as JSON or as protobuf. */
  private static final Pattern DRY_RUN =
      Pattern.compile("\"dryRun\"\\s*:\\s*\\[\\s*\"|\\*\\x03All");

  private static final FieldPath NODE_NAME = FieldPath.of("spec", "nodeName");
  private static final int OPTIONS_BYTES = 1 << 10;

  /** What a store must come to show. */
  record Expectation(Store store, Predicate<View> holds) {
    /** A store that has failed gives no answers, and so no wrong ones. */
    boolean isMet() {
      View view = store.view();
      return view != null
          ? holds.test(view)
          : !store.resource().isRetired() && store.status().state() != SyncState.SYNCING;
    }
  }

  private final Verb verb;
  private final ResourcePath path;

  /** Each store that the write may show in, with the uid that it held at the path, or empty. */
  private final Map<Store, String> before = new HashMap<>(2);

  private final StringBuilder options = new StringBuilder(0);

  private OwnWrite(Verb verb, ResourcePath path) {
    this.verb = verb;
    this.path = path;
  }

  /** Null if the request can change no cache. */
  static @Nullable OwnWrite of(Catalog catalog, Target target) {
    ResourcePath path = target.resource();
    if (path == null || target.verb().isRead() || target.isDryRun()) {
      return null;
    }
    OwnWrite write = new OwnWrite(target.verb(), path);
    for (CachedResource resource : catalog.resources()) {
      ResourceType type = resource.type();
      boolean isIt = type != null && type.isVersionOf(path.group(), path.resource());
      Store store = isIt ? resource.storeOf(path.namespace()) : null;
      if (store != null) {
        View view = store.view();
        write.before.put(
            store, view == null ? "" : write.held(view, path.name()).get("uid").text());
      }
    }
    return write.before.isEmpty() ? null : write;
  }

  /** Sees a piece of the request's body. A delete or an eviction may ask for a dry run there. */
  void sent(Buffer piece) {
    if (isDelete() || path.subresource().equals("eviction")) {
      int length = Math.min(piece.length(), OPTIONS_BYTES - options.length());
      options.append(piece.slice(0, length).toString(ISO_8859_1));
    }
  }

  boolean isDryRun() {
    return DRY_RUN.matcher(options).find();
  }

  private boolean isDelete() {
    return verb == Verb.DELETE || verb == Verb.DELETECOLLECTION;
  }

  /** From the apiserver's answer to a write that succeeded. None of them keeps the answer. */
  List<Expectation> expectations(JsonValue answer) {
    List<Expectation> all = new ArrayList<>();
    for (Store store : before.keySet()) {
      if (answer.get("kind").text().equals("Status")) {
        all.add(new Expectation(store, ofStatus(answer, store)));
      } else if (verb == Verb.DELETECOLLECTION) {
        answer.get("items").elements().forEach(item -> all.add(ofObject(item, store)));
      } else {
        all.add(ofObject(answer, store));
      }
    }
    return all;
  }

  /** A delete names what is gone. An eviction or a binding says only that it was made. */
  private Predicate<View> ofStatus(JsonValue status, Store store) {
    String named = status.get("details").get("uid").text();
    String uid = named.isEmpty() ? before.getOrDefault(store, "") : named;
    boolean showsNode = store.resource().shape().hides(NODE_NAME) == null;
    return view -> {
      StoredObject object = view.snapshot().get(path.namespace(), path.name());
      if (object == null || !ObjectMeta.of(object.json()).get("uid").text().equals(uid)) {
        return true;
      }
      return switch (path.subresource()) {
        case "eviction" -> ObjectMeta.of(object.json()).get("deletionTimestamp").isString();
        case "binding" -> !showsNode || NODE_NAME.existsIn(JsonValue.of(object.json()));
        default -> verb != Verb.DELETE;
      };
    };
  }

  private Expectation ofObject(JsonValue object, Store store) {
    JsonValue metadata = object.get("metadata");
    String name = metadata.get("name").exists() ? metadata.get("name").text() : path.name();
    String uid = metadata.get("uid").text();
    long version = ObjectMeta.versionNumber(object);
    boolean isAdmitted = isAdmitted(object, store);
    boolean isGone = isGone(object);
    return new Expectation(
        store,
        view -> {
          JsonValue held = held(view, name);
          // No event will come for an object that is outside the cache, and was.
          if (view.version() < version && (isAdmitted || held.exists())) {
            return false;
          }
          boolean isOther = uid.isEmpty() || !held.get("uid").text().equals(uid);
          // The items of a collection are as they were, and some may only have been marked.
          return verb == Verb.DELETECOLLECTION
              ? isOther || held.get("deletionTimestamp").isString()
              : isOther || !isGone;
        });
  }

  /** Whether an event is sure to come. A Scale, for one, cannot be held against selectors. */
  private boolean isAdmitted(JsonValue answer, Store store) {
    View now = store.view();
    if (now == null) {
      return true;
    }
    Extent extent = store.resource().extent();
    boolean isObject =
        verb == Verb.DELETECOLLECTION || answer.get("kind").text().equals(now.type().kind());
    return isObject
        ? extent.admits(answer, now)
        : extent.contains(
            new Filter(path.namespace(), LabelSelector.EVERYTHING, FieldSelector.EVERYTHING), now);
  }

  /** An update that takes away the last finalizer deletes too, and answers with the old version. */
  private boolean isGone(JsonValue object) {
    JsonValue metadata = object.get("metadata");
    if (!metadata.get("deletionTimestamp").isString()) {
      return isDelete();
    }
    BigDecimal grace = metadata.get("deletionGracePeriodSeconds").number();
    return (grace == null || grace.signum() == 0)
        && metadata.get("finalizers").elements().isEmpty()
        && object.get("spec").get("finalizers").elements().isEmpty();
  }

  /** The metadata of the view's object, or missing. */
  private JsonValue held(View view, String name) {
    StoredObject object = view.snapshot().get(path.namespace(), name);
    return object == null ? JsonValue.MISSING : ObjectMeta.of(object.json());
  }
}
