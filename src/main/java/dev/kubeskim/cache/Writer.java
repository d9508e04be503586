package dev.kubeskim.cache;

import java.util.concurrent.Executor;

/** What fills a store. Its tasks run one at a time, and never during another write to the store. */
public interface Writer extends Executor {
  /**
   * Gives up any list or watch that is under way, and then runs the task. After that it begins
   * again with discovery, and lists if the store is empty. It may be called from any thread.
   */
  void restart(Runnable task);

  /** Has the store listed again from etcd, and served meanwhile. Any thread may call it. */
  void relist();
}
