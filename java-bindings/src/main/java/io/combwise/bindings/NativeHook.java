package io.combwise.bindings;

import java.util.function.UnaryOperator;

/** The {@code Hook} of hook.rs. There is one for each copy of the library. All text is UTF-8. */
public final class NativeHook {
  private NativeHook() {}

  /** Loads the library and makes the hook. Every other method needs this first. */
  public static void start(Json options, boolean debug) {
    NativeLibrary.require();
    start(options.bytes(), debug);
  }

  private static native void start(byte[] options, boolean debug);

  public static native void record(byte[] change);

  public static native void missed(boolean lineage);

  /** Returns after {@link #stop}. */
  public static native void publish();

  /** Returns after {@link #stop}. The reader turns a request into its reply, on this thread. */
  public static native void repair(UnaryOperator<byte[]> reader);

  public static native void stop();

  /** The {@code Status} as JSON. */
  public static native byte[] status();

  /**
   * The next record of Rust's log: the first letter of its level, then its text. It waits for one
   * for at most the given time, and is empty if none came.
   */
  public static native byte[] nextLogRecord(int milliseconds);
}
