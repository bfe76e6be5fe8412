package io.combwise.bindings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.api.NotificationEvent;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.thrift.TException;

/** Answers the requests of metastore.rs, inside a metastore or as a process of its own. */
public final class MetastoreReader implements UnaryOperator<byte[]> {
  /** An admin's word that the server's filter hides nothing from this user. */
  private static final String SEES_ALL = "combwise.metastore.sees.all";

  private static final String ANSWER = "answer";

  /** A second try gets a new connection, and a new look at an object that was changing. */
  private static final int TRIES = 2;

  private final Configuration conf;
  private final boolean remote;
  private MetastoreClient client;
  private boolean serverChecked;
  private TableRequests sources;

  private MetastoreReader(Configuration conf, boolean remote) {
    this.conf = conf;
    this.remote = remote;
  }

  /** Reads the database of the metastore that has this configuration. For one thread. */
  public static MetastoreReader inProcess(Configuration server) {
    return new MetastoreReader(server, false);
  }

  /** Each argument is a {@code key=value} of Hive's. Each line of input gets one line of output. */
  public static void main(String[] arguments) throws IOException {
    OutputStream replies = new FileOutputStream(FileDescriptor.out);
    // Before any logger can take hold of it.
    System.setOut(System.err);
    Configuration conf = MetastoreConf.newMetastoreConf();
    for (String argument : arguments) {
      String[] setting = argument.split("=", 2);
      if (setting.length != 2) {
        System.err.println("The argument " + argument + " is not of the form key=value");
        System.exit(2);
      }
      MetastoreSettings.set(conf, setting[0], setting[1]);
    }
    MetastoreReader reader = new MetastoreReader(conf, true);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      replies.write(reader.apply(line.getBytes(UTF_8)));
      replies.write('\n');
    }
    reader.disconnect();
    // Hadoop can leave threads that are not daemons.
    System.exit(0);
  }

  /** Never throws: a failure is a reply too. */
  @Override
  public byte[] apply(byte[] request) {
    for (int tried = 1; ; tried++) {
      try {
        return answer(JsonValue.parse(new String(request, UTF_8))).bytes();
      } catch (CombwiseException e) {
        return new Json().put("error", e.getMessage()).bytes();
      } catch (Throwable e) {
        // Hive's client has already tried a first connection as often as the admin wants.
        boolean wasConnected = serverChecked;
        disconnect();
        if (tried == TRIES || !wasConnected) {
          return new Json().put("error", describe(e)).bytes();
        }
      }
    }
  }

  private Json answer(JsonValue request) throws TException, IOException {
    Json reply = new Json();
    String ask = String.valueOf(request.get("ask").text());
    JsonValue database = request.get("database");
    JsonValue table = request.get("table");
    List<String> names = request.get("names").texts();
    if (remote && ask.startsWith(TableRequests.PREFIX)) {
      refuseMissingAddress();
      sources = sources == null ? new TableRequests(conf) : sources;
      return sources.answer(ask, database.text(), table.text());
    }
    switch (ask) {
      case "installation":
        return reply.object(ANSWER, new Installation(conf)::write);
      case "identity":
        return reply.put(ANSWER, client().identity());
      case "databases":
        return reply.objects(ANSWER, client().databases(), HiveObjects::database);
      case "table_names":
        return reply.strings(ANSWER, client().tableNames(catalog(database), name(database)));
      case "tables":
        List<Table> tables = client().tables(catalog(database), name(database), names);
        return reply.objects(ANSWER, tables, HiveObjects::table);
      case "partition_names":
        return reply.strings(
            ANSWER, client().partitionNames(catalog(table), field(table, "database"), name(table)));
      case "partitions":
        return partitions(table, names);
      case "last_notification":
        return logsEvents()
            ? reply.put(ANSWER, client().lastNotification())
            : reply.putNull(ANSWER);
      case "notifications":
        return notifications(request.get("after").number(), request.get("limit").number());
      default:
        throw new CombwiseException(
            "the jar does not know the request "
                + ask
                + ". Take it and the command from one release");
    }
  }

  private Json partitions(JsonValue reference, List<String> names) throws TException {
    List<String> name = Collections.singletonList(name(reference));
    List<Table> found = client().tables(catalog(reference), field(reference, "database"), name);
    if (found.isEmpty()) {
      return new Json().strings(ANSWER, Collections.emptyList());
    }
    Table table = found.get(0);
    return new Json()
        .objects(
            ANSWER,
            client().partitions(table, names),
            (json, partition) -> HiveObjects.partition(json, table, partition));
  }

  private Json notifications(long after, long limit) throws TException {
    List<NotificationEvent> events =
        client().notifications(after, (int) Math.min(limit, Integer.MAX_VALUE));
    return events == null
        ? new Json().putNull(ANSWER)
        : new Json().objects(ANSWER, events, HiveObjects::notification);
  }

  /** Only a transactional listener writes the log together with the change. */
  private boolean logsEvents() throws TException {
    String key = MetastoreSettings.TRANSACTIONAL_LISTENERS;
    String listeners = remote ? client().setting(key) : MetastoreSettings.get(conf, key);
    return listeners.contains("DbNotificationListener");
  }

  private MetastoreClient client() throws TException {
    if (client == null) {
      refuseMissingAddress();
      client =
          new MetastoreClient(
              remote ? MetastoreSettings.remote(conf) : MetastoreSettings.inProcess(conf));
    }
    if (remote && !serverChecked) {
      refuseFilteredView();
    }
    serverChecked = true;
    return client;
  }

  private void refuseMissingAddress() {
    if (remote && MetastoreSettings.get(conf, MetastoreSettings.URIS).isEmpty()) {
      // Hive would create an empty metastore, in which every table looks dropped.
      throw new CombwiseException(
          "hive.metastore.uris is not set. Give it, or the directory of Hive's hive-site.xml");
    }
  }

  private void refuseFilteredView() throws TException {
    boolean filters = Boolean.parseBoolean(client.setting("hive.metastore.server.filter.enabled"));
    if (filters && !conf.getBoolean(SEES_ALL, false)) {
      String filter = client.setting(MetastoreSettings.FILTER);
      if (!filter.isEmpty() && !filter.equals(MetastoreSettings.NO_FILTER)) {
        throw new CombwiseException(
            String.format(
                "the metastore filters its answers with %s, so a hidden table would look dropped."
                    + " Run as a user who sees every table, with the Hive setting %s=true",
                filter, SEES_ALL));
      }
    }
  }

  private void disconnect() {
    serverChecked = false;
    try {
      if (client != null) {
        client.disconnect();
      }
    } catch (RuntimeException e) {
      // It is broken already, and the caller reports why.
    }
  }

  private static String catalog(JsonValue object) {
    return HiveObjects.catalog(object.get("catalog").text());
  }

  private static String name(JsonValue object) {
    return field(object, "name");
  }

  private static String field(JsonValue object, String field) {
    String value = object.get(field).text();
    if (value == null || value.isEmpty()) {
      throw new CombwiseException("the request lacks a " + field);
    }
    return HiveObjects.lower(value);
  }

  /** Hive puts whole stack traces into its messages. */
  private static String describe(Throwable failure) {
    return failure
        .toString()
        .replaceAll("(?m)\\R\\s+(at |\\.\\.\\. ).*", "")
        .replaceAll("\\R", " ");
  }
}
