package io.combwise.bindings;

/** The summaries of one task, each as soon as it is complete. Closing it stops the reading. */
public final class SummaryScan implements AutoCloseable {
  private final long handle;
  private final int[] number = new int[1];

  public SummaryScan(ScanRequest request, byte[] task, byte[] work, long budget, int threads) {
    handle = open(request.json().put("budget", budget).put("threads", threads).bytes(), task, work);
  }

  /** Null at the end. */
  public byte[] next() {
    return next(handle, number);
  }

  /** That of the last summary. Those with one number are to be merged. */
  public int number() {
    return number[0];
  }

  @Override
  public void close() {
    close(handle);
  }

  private static native long open(byte[] request, byte[] task, byte[] work);

  private static native byte[] next(long handle, int[] numberOut);

  private static native void close(long handle);
}
