package io.combwise.engines;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.hive.conf.HiveConf;

/** Runs one round of a thread of Hive's compactor, so that a test knows what has been done. */
final class Compactor {
  /** No statement: followed by {@code Worker} or {@code Cleaner}. */
  static final String RUN = "!compactor ";

  private Compactor() {}

  static Rows run(String name) throws ReflectiveOperationException, InterruptedException {
    Class<?> type = Class.forName("org.apache.hadoop.hive.ql.txn.compactor." + name);
    Thread thread = (Thread) type.getConstructor().newInstance();
    ((Configurable) thread).setConf(new HiveConf());
    for (Method method : type.getMethods()) {
      if (method.getName().equals("init") && !method.isBridge()) {
        // The first flag asks it to stop after one round. Hive 3.1 takes a second.
        Object[] flags = new Object[method.getParameterCount()];
        Arrays.setAll(flags, at -> new AtomicBoolean(true));
        method.invoke(thread, flags);
      }
    }
    thread.start();
    thread.join();
    return new Rows();
  }
}
