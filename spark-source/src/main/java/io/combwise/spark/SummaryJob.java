package io.combwise.spark;

import io.combwise.bindings.ScanRequest;
import io.combwise.bindings.ScanTable;
import io.combwise.bindings.SummaryBuffer;
import io.combwise.bindings.SummaryScan;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.spark.HashPartitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.TaskCompletionListener;
import scala.Tuple2;

/** Has the executors summarise a table's tasks, and merge the summaries of each number. */
final class SummaryJob {
  /** What the summaries of one table may take on the driver's heap. */
  static final long DRIVER_BYTES = 256 << 20;

  private static final String BUDGET_SETTING = "spark.combwise.buffer.mib";

  /** One task merges a column's summaries from all others, so their number is bounded. */
  private static final int MOST_TASKS = 2048;

  /** The memory for the summaries that a task is filling, or for one that it is merging. */
  final long budget;

  private final Inputs inputs;
  private final List<byte[]> tasks;

  /** Makes what the driver is to get of a merged summary. It runs on an executor. */
  interface Finish<T> extends Serializable {
    T apply(int number, SummaryBuffer merged);
  }

  SummaryJob(Inputs inputs, ScanTable table) {
    this.inputs = inputs;
    budget = SummaryBuffer.budget(BUDGET_SETTING, inputs.spark.conf().get(BUDGET_SETTING, null));
    tasks = inputs.plan(table, Collections.emptyList(), MOST_TASKS).tasks;
  }

  /** By number, the results of work that gives {@code count} summaries. */
  <T> SortedMap<Integer, T> run(byte[] work, int count, long mergeBudget, Finish<T> finish) {
    ScanRequest request = inputs.request;
    long scanBudget = budget;
    int threads = (int) inputs.context.getConf().getDouble("spark.task.cpus", 1);
    int mergers = Math.min(count, Math.max(tasks.size(), inputs.context.defaultParallelism()));
    Broadcast<byte[]> shared = inputs.context.broadcast(work);
    try {
      Map<Integer, T> results =
          inputs
              .context
              .parallelize(tasks, tasks.size())
              .flatMapToPair(
                  task ->
                      new Summaries(
                          () ->
                              new SummaryScan(request, task, shared.value(), scanBudget, threads)))
              .repartitionAndSortWithinPartitions(new HashPartitioner(Math.max(mergers, 1)))
              .mapPartitionsToPair(
                  sorted -> OnExecutor.call(() -> merge(sorted, mergeBudget, finish)))
              .collectAsMap();
      return new TreeMap<>(results);
    } finally {
      shared.unpersist();
    }
  }

  private static <T> Iterator<Tuple2<Integer, T>> merge(
      Iterator<Tuple2<Integer, byte[]>> sorted, long budget, Finish<T> finish) {
    List<Tuple2<Integer, T>> results = new ArrayList<>();
    Tuple2<Integer, byte[]> next = sorted.hasNext() ? sorted.next() : null;
    while (next != null) {
      int number = next._1();
      SummaryBuffer merged = SummaryBuffer.ofSummaries(budget);
      for (; next != null && next._1() == number; next = sorted.hasNext() ? sorted.next() : null) {
        merged.addToLoneBuffer(next._2());
      }
      results.add(new Tuple2<>(number, finish.apply(number, merged)));
    }
    return results.iterator();
  }

  private static final class Summaries implements Iterator<Tuple2<Integer, byte[]>> {
    private final SummaryScan scan;
    private byte[] waiting;

    Summaries(Supplier<SummaryScan> open) {
      scan = OnExecutor.call(open);
      TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> scan.close());
    }

    @Override
    public boolean hasNext() {
      TaskContext.get().killTaskIfInterrupted();
      waiting = waiting == null ? OnExecutor.call(scan::next) : waiting;
      return waiting != null;
    }

    @Override
    public Tuple2<Integer, byte[]> next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      byte[] summary = waiting;
      waiting = null;
      return new Tuple2<>(scan.number(), summary);
    }
  }
}
