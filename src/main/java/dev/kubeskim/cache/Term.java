package dev.kubeskim.cache;

/** A label, or an indexed field's path and value: what an {@link Index} is looked up by. */
record Term(String key, String value) implements Comparable<Term> {
  @Override
  public int compareTo(Term other) {
    int byKey = key.compareTo(other.key);
    return byKey != 0 ? byKey : value.compareTo(other.value);
  }
}
