package io.combwise.spark;

import io.combwise.bindings.BatchScan;
import io.combwise.bindings.ScanRequest;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** On an executor: the batches of one task. Spark closes it when the task ends, however it does. */
final class RowsReader implements PartitionReader<ColumnarBatch> {
  private static final long CONSUMER_MILLISECONDS = 600_000;

  private final BatchScan scan;
  private final ArrowVector rows;
  private final ColumnarBatch batch;
  private volatile Thread consumer = Thread.currentThread();

  static final class Task implements InputPartition {
    private static final long serialVersionUID = 1L;

    private final byte[] json;

    Task(byte[] json) {
      this.json = json;
    }
  }

  static final class Factory implements PartitionReaderFactory {
    private static final long serialVersionUID = 1L;

    private final ScanRequest request;
    private final long[] columns;
    private final StructType schema;

    Factory(ScanRequest request, long[] columns, StructType schema) {
      this.request = request;
      this.columns = columns;
      this.schema = schema;
    }

    @Override
    public boolean supportColumnarReads(InputPartition task) {
      return true;
    }

    @Override
    public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition task) {
      return new RowsReader(
          OnExecutor.call(() -> BatchScan.ofTask(request, ((Task) task).json, columns)), schema);
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition task) {
      throw new UnsupportedOperationException("Combwise reads only in batches");
    }
  }

  private RowsReader(BatchScan scan, StructType schema) {
    this.scan = scan;
    rows = new ArrowVector(schema);
    ColumnVector[] columns = new ColumnVector[schema.size()];
    Arrays.setAll(columns, rows::getChild);
    batch = new ColumnarBatch(columns);
  }

  @Override
  public boolean next() {
    consumer = Thread.currentThread();
    long array = OnExecutor.call(scan::next);
    if (array != 0) {
      batch.setNumRows(rows.show(array));
    }
    return array != 0;
  }

  @Override
  public ColumnarBatch get() {
    return batch;
  }

  /** Spark before 3.5.7 closes this while the thread that feeds Python may still be in a batch. */
  @Override
  public void close() {
    if (consumer == Thread.currentThread()) {
      scan.close();
      return;
    }
    Thread closer = new Thread(this::closeAfterConsumer, "combwise-close");
    closer.setDaemon(true);
    closer.start();
  }

  private void closeAfterConsumer() {
    try {
      consumer.join(CONSUMER_MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    scan.close();
  }
}
