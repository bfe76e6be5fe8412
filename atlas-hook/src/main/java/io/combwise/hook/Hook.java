package io.combwise.hook;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.combwise.bindings.HiveObjects;
import io.combwise.bindings.Json;
import io.combwise.bindings.MetastoreReader;
import io.combwise.bindings.NativeHook;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one hook of this JVM, which the metastore listener and the query hook share. It starts in the
 * background, and nothing that goes wrong in it reaches Hive.
 */
final class Hook {
  private static final Logger LOG = LoggerFactory.getLogger(Hook.class);

  /** How long after the start a statement may still wait for the library to load. */
  private static final long START_NANOS = TimeUnit.SECONDS.toNanos(10);

  private static final int LOG_WAIT_MILLIS = 60_000;

  private static Hook instance;

  private final long startDeadline = System.nanoTime() + START_NANOS;
  private final CompletableFuture<Void> started = new CompletableFuture<>();
  private final AtomicBoolean repairing = new AtomicBoolean();
  private volatile String whyNotRunning = "starting";

  /** Work that may fail in any way. */
  interface Work {
    void run() throws Exception;
  }

  private Hook() {}

  /** For the query hook. It reads the server's own files, because a session can SET anything. */
  static Hook ofQueryServer() {
    return instance(HiveConf::new, false);
  }

  /** For the listener. This also starts the repair of what the listener misses. */
  static Hook ofMetastore(Configuration conf) {
    Hook hook = instance(() -> conf, true);
    if (!hook.repairing.getAndSet(true)) {
      hook.started.thenRun(
          () -> spawn("repair", () -> NativeHook.repair(MetastoreReader.inProcess(conf))));
    }
    return hook;
  }

  private static synchronized Hook instance(Supplier<Configuration> conf, boolean metastore) {
    if (instance == null) {
      Hook hook = new Hook();
      instance = hook;
      try {
        spawn("publisher", () -> hook.startAndPublish(conf, metastore));
      } catch (Throwable e) {
        hook.fail(e);
      }
    }
    return instance;
  }

  /**
   * Runs the conversion of an event, which calls {@link #record}. If it fails, lineage is counted
   * as lost and anything else is repaired from the metastore.
   */
  void convert(boolean lineage, Work conversion) {
    try {
      if (!started.isCompletedExceptionally()) {
        conversion.run();
      }
    } catch (Throwable e) {
      missed(lineage, e);
    }
  }

  /** Writes a {@code Change} to the log. Call it only within {@link #convert}. */
  void record(Json change) throws ExecutionException, InterruptedException, TimeoutException {
    started.get(startDeadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    NativeHook.record(change.bytes());
  }

  private void missed(boolean lineage, Throwable cause) {
    try {
      if (cause instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      if (!started.isCompletedExceptionally()) {
        started.thenRun(() -> NativeHook.missed(lineage));
        LOG.warn(
            "Combwise could not record an event. {}",
            lineage ? "Its lineage is lost." : "It will be repaired from the metastore.",
            cause);
      }
    } catch (Throwable e) {
      // Out of memory, most likely. The statement must still succeed.
    }
  }

  private void startAndPublish(Supplier<Configuration> conf, boolean metastore) {
    try {
      showOverJmx();
      NativeHook.start(HookOptions.of(conf.get(), metastore), LOG.isDebugEnabled());
      // Reads hdfs-site.xml now, and not during a statement.
      HiveObjects.location(null);
      spawn("log", Hook::carryLog);
      Runtime.getRuntime().addShutdownHook(new Thread(Hook::stop, "combwise-stop"));
    } catch (Throwable e) {
      fail(e);
      return;
    }
    whyNotRunning = null;
    started.complete(null);
    NativeHook.publish();
  }

  private void fail(Throwable cause) {
    whyNotRunning = cause.toString();
    started.completeExceptionally(cause);
    LOG.error(
        "The Combwise hook cannot start, and records nothing until Hive restarts. Statements are"
            + " not affected. {}",
        whyNotRunning,
        cause);
  }

  private void showOverJmx() {
    try {
      ManagementFactory.getPlatformMBeanServer()
          .registerMBean(
              new HookStatus(() -> whyNotRunning), new ObjectName("io.combwise:type=Hook"));
    } catch (JMException e) {
      LOG.warn("Combwise cannot show its status over JMX. Is its jar loaded twice?", e);
    }
  }

  private static void stop() {
    NativeHook.stop();
    while (carryLogRecord(0)) {
      // The log's own thread may not get its turn before the JVM ends.
    }
  }

  private static void carryLog() {
    while (true) {
      carryLogRecord(LOG_WAIT_MILLIS);
    }
  }

  private static boolean carryLogRecord(int waitMillis) {
    byte[] record = NativeHook.nextLogRecord(waitMillis);
    if (record.length == 0) {
      return false;
    }
    String text = new String(record, 1, record.length - 1, UTF_8);
    switch (record[0]) {
      case 'E':
        LOG.error(text);
        break;
      case 'W':
        LOG.warn(text);
        break;
      case 'I':
        LOG.info(text);
        break;
      default:
        LOG.debug(text);
    }
    return true;
  }

  private static void spawn(String name, Runnable body) {
    Thread thread = new Thread(body, "combwise-" + name);
    thread.setDaemon(true);
    // Not the loader of the session that happens to come first, which closes with it.
    thread.setContextClassLoader(Hook.class.getClassLoader());
    thread.setUncaughtExceptionHandler((dead, e) -> LOG.error("{} stopped", dead.getName(), e));
    thread.start();
  }
}
