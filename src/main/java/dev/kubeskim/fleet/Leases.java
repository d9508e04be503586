package dev.kubeskim.fleet;

import java.io.IOException;
import java.util.List;

/** One fleet's Leases. Each method blocks, and its exception says in one line what went wrong. */
interface Leases {
  /** All of them, as they were at one moment. */
  List<Lease> list() throws IOException;

  /** Creates it if it has no {@code resourceVersion}. */
  void write(Lease lease) throws IOException;

  /** Deletes it unless it has been renewed since it was read. One that is gone is no failure. */
  void deleteIfUnchanged(Lease lease) throws IOException;

  void delete(String name) throws IOException;
}
