package dev.kubeskim.json;

/** What a result is made of: a stored object, or a row that stands for a group of them. */
public interface Document {
  /** Compact JSON, which every reader shares and none may change. */
  byte[] json();

  /** A hash of the content, apart from any version in it. */
  long fingerprint();
}
