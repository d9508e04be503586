package dev.kubeskim.api;

/** A permitted request for objects, with what it asks and where that is found. */
record Read(Exchange exchange, Source source, Query query) {
  Question question() {
    return query.question();
  }

  void checkFreshness() {
    StatusException tooStale = source.tooStaleFor(query);
    if (tooStale != null) {
      throw tooStale;
    }
  }
}
