package io.combwise.bindings;

import java.io.IOException;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.common.ValidReaderWriteIdList;
import org.apache.hadoop.hive.common.ValidTxnList;
import org.apache.hadoop.hive.common.ValidWriteIdList;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.IMetaStoreClient;
import org.apache.hadoop.hive.metastore.LockComponentBuilder;
import org.apache.hadoop.hive.metastore.LockRequestBuilder;
import org.apache.hadoop.hive.metastore.api.DataOperationType;
import org.apache.hadoop.hive.metastore.api.LockComponent;
import org.apache.hadoop.hive.metastore.api.LockResponse;
import org.apache.hadoop.hive.metastore.api.LockState;
import org.apache.hadoop.hive.metastore.api.LockType;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.NoSuchTxnException;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.api.TableValidWriteIds;
import org.apache.hadoop.hive.metastore.api.TxnAbortedException;
import org.apache.hadoop.hive.metastore.api.TxnType;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.thrift.TException;
import org.apache.thrift.transport.TTransportException;

/**
 * A transaction that only reads, as that of a query does. While it is open, the cleaner keeps the
 * files of its snapshots, and its shared locks keep out what would drop them.
 */
public final class ReadTransaction implements AutoCloseable {
  private static final String WAIT_KEY = "combwise.lock.wait.seconds";
  private static final long DEFAULT_WAIT_SECONDS = 300;

  /** Far less than any {@code hive.txn.timeout} that lets Hive's own queries live. */
  private static final long HEARTBEAT_SECONDS = 2;

  private static final long LOCK_POLL_MILLISECONDS = 500;

  private final IMetaStoreClient client;
  private final String user = UserGroupInformation.getCurrentUser().getShortUserName();
  private final long waitSeconds;
  private final long id;
  private final Set<String> protectedTables = new HashSet<>();
  private final ScheduledExecutorService heartbeats =
      Executors.newSingleThreadScheduledExecutor(ReadTransaction::daemon);
  private boolean closed;

  /** Makes a connection of its own, so that no long call on another delays a heartbeat. */
  public ReadTransaction(Configuration conf) throws IOException, TException {
    waitSeconds = conf.getLong(WAIT_KEY, DEFAULT_WAIT_SECONDS);
    client = new HiveMetaStoreClient(conf);
    try {
      id =
          HiveObjects.TABLES_HAVE_IDS
              ? client.openTxn(user, TxnType.READ_ONLY)
              : client.openTxn(user);
    } catch (TException e) {
      client.close();
      throw e;
    }
    heartbeats.scheduleWithFixedDelay(
        this::heartbeat, HEARTBEAT_SECONDS, HEARTBEAT_SECONDS, TimeUnit.SECONDS);
  }

  /** Waits for a shared lock. The table is to be read from the metastore again after this. */
  public void lock(Table table) throws TException {
    LockComponent component =
        new LockComponentBuilder()
            .setDbName(table.getDbName())
            .setTableName(table.getTableName())
            .setOperationType(DataOperationType.SELECT)
            .setIsTransactional(true)
            .build();
    component.setType(LockType.SHARED_READ);
    LockRequestBuilder request =
        new LockRequestBuilder("combwise").setTransactionId(id).setUser(user);
    LockResponse lock;
    synchronized (this) {
      lock = client.lock(request.addLockComponent(component).build());
    }
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(waitSeconds);
    while (lock.getState() == LockState.WAITING && System.nanoTime() - deadline < 0) {
      lock = checkLater(lock);
    }
    if (lock.getState() != LockState.ACQUIRED) {
      throw new CombwiseException(
          String.format(
              "another statement has kept %s locked for %d s. See SHOW LOCKS, or set %s",
              fullName(table), waitSeconds, WAIT_KEY));
    }
  }

  /** What is committed now. The snapshot is to be taken before the partitions are listed. */
  public synchronized Snapshot snapshot(Table table) throws TException {
    ValidTxnList transactions = client.getValidTxns();
    List<String> name = Collections.singletonList(fullName(table));
    TableValidWriteIds ids = client.getValidWriteIds(name, transactions.writeToString()).get(0);
    if (HiveObjects.TABLES_HAVE_IDS && protectedTables.add(fullName(table))) {
      // Hive 4's cleaner can be set to heed only this, and not the transaction's age.
      long oldest =
          ids.isSetMinOpenWriteId() ? ids.getMinOpenWriteId() : ids.getWriteIdHighWaterMark() + 1;
      client.addWriteIdsToMinHistory(id, Collections.singletonMap(fullName(table), oldest));
    }
    ValidWriteIdList writeIds =
        new ValidReaderWriteIdList(
            ids.getFullTableName(),
            ids.getInvalidWriteIds().stream().mapToLong(Long::longValue).toArray(),
            BitSet.valueOf(ids.getAbortedBits()),
            ids.getWriteIdHighWaterMark(),
            ids.isSetMinOpenWriteId() ? ids.getMinOpenWriteId() : Long.MAX_VALUE);
    return new Snapshot(writeIds, transactions);
  }

  /**
   * Fails if the transaction has timed out or been aborted. Call it once the files are listed: a
   * listing that the cleaner overtook would lack rows, whereas a file that goes later is an error.
   */
  public synchronized void confirm() throws TException {
    try {
      beat();
    } catch (NoSuchTxnException | TxnAbortedException e) {
      throw new CombwiseException(
          "transaction " + id + " was aborted while the table's files were listed; try again");
    }
  }

  /** The arguments of {@link TableDescription#snapshot}. */
  public static final class Snapshot {
    public final ValidWriteIdList writeIds;
    public final ValidTxnList transactions;

    private Snapshot(ValidWriteIdList writeIds, ValidTxnList transactions) {
      this.writeIds = writeIds;
      this.transactions = transactions;
    }
  }

  /** Releases the locks. If the metastore cannot be told, it does so when heartbeats are missed. */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    heartbeats.shutdown();
    try {
      client.commitTxn(id);
    } catch (TException waitingForLock) {
      rollBack();
    } finally {
      client.close();
    }
  }

  private void rollBack() {
    try {
      client.rollbackTxn(id);
    } catch (TException e) {
      // It has been aborted already, or will time out.
    }
  }

  private LockResponse checkLater(LockResponse lock) throws TException {
    try {
      Thread.sleep(LOCK_POLL_MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CombwiseException("interrupted while waiting for a lock");
    }
    synchronized (this) {
      return client.checkLock(lock.getLockid());
    }
  }

  private synchronized void heartbeat() {
    try {
      if (!closed) {
        beat();
      }
    } catch (TException | RuntimeException e) {
      // The next heartbeat tries again, and confirm tells whether it mattered.
    }
  }

  private void beat() throws TException {
    try {
      client.heartbeat(id, 0);
    } catch (TTransportException | MetaException broken) {
      client.reconnect();
      client.heartbeat(id, 0);
    }
  }

  private static String fullName(Table table) {
    return table.getDbName() + "." + table.getTableName();
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "combwise-heartbeat");
    thread.setDaemon(true);
    return thread;
  }
}
