package io.combwise.bindings;

import java.util.Collections;
import java.util.Map;

/**
 * Reads a table in batches, through the Arrow C data interface. docs/java.md has an example.
 *
 * <p>A scan reads ahead on a thread of its own until it is closed. Use it from one thread at a
 * time.
 */
public final class BatchScan implements AutoCloseable {
  private final long handle;

  private BatchScan(long handle) {
    this.handle = handle;
  }

  /**
   * Opens a file or a table directory: local, or at an {@code hdfs://} or {@code s3://} address.
   */
  public static BatchScan open(String source) {
    return open(source, Collections.emptyMap());
  }

  /**
   * @param options those of the command line, such as {@code columns} and {@code where}
   */
  public static BatchScan open(String source, Map<String, String> options) {
    Json request = new ScanRequest(options, null).json().put("address", source);
    return new BatchScan(openPath(request.bytes()));
  }

  /** For Spark: one task of {@link ScanTable#plan}, in the forms that its vectors take. */
  public static BatchScan ofTask(ScanRequest request, byte[] task, long[] columns) {
    return new BatchScan(openTask(request.json().numbers("columns", columns).bytes(), task));
  }

  /**
   * The address of an {@code ArrowSchema}: a struct of the columns. It is valid until this is
   * called again or the scan is closed, and its contents may be moved.
   */
  public long schema() {
    return schema(handle);
  }

  /**
   * The address of the next batch's {@code ArrowArray}, or 0 at the end. It is valid until this is
   * called again or the scan is closed. Contents that were moved, as Arrow's import does, stay
   * valid until their new owner releases them.
   */
  public long next() {
    return next(handle);
  }

  /** Stops the reading and frees its memory. Closing twice is harmless. */
  @Override
  public void close() {
    close(handle);
  }

  private static native long openPath(byte[] request);

  private static native long openTask(byte[] request, byte[] task);

  private static native long schema(long handle);

  private static native long next(long handle);

  private static native void close(long handle);
}
