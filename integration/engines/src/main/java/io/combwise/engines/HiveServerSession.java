package io.combwise.engines;

import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hive.service.server.HiveServer2;

/** Talks to HiveServer2 over JDBC. */
final class HiveServerSession implements Session {
  private final Connection connection;

  private HiveServerSession(String url) throws SQLException {
    connection = DriverManager.getConnection(url, System.getProperty("user.name"), "");
  }

  /** Starts a server inside the JDBC driver, with no socket. */
  static Session embedded() throws SQLException {
    return new HiveServerSession("jdbc:hive2://");
  }

  /** Starts a server on a free loopback port. */
  static Session listening(HiveConf conf) throws IOException, InterruptedException, SQLException {
    int port = Ports.free();
    conf.set("hive.server2.thrift.bind.host", Ports.LOOPBACK);
    conf.setInt("hive.server2.thrift.port", port);
    conf.set("hive.server2.webui.port", "-1");
    conf.set("hive.server2.tez.initialize.default.sessions", "false");
    HiveServer2 server = new HiveServer2();
    server.init(conf);
    server.start();
    Ports.await(port, Thread.currentThread());
    return new HiveServerSession("jdbc:hive2://" + Ports.LOOPBACK + ":" + port + "/default");
  }

  @Override
  public Rows run(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      if (!statement.execute(sql)) {
        return new Rows();
      }
      ResultSet result = statement.getResultSet();
      String[] columns = new String[result.getMetaData().getColumnCount()];
      for (int at = 0; at < columns.length; at++) {
        columns[at] = result.getMetaData().getColumnLabel(at + 1);
      }
      Rows rows = new Rows(columns);
      while (result.next()) {
        Object[] row = new Object[columns.length];
        for (int at = 0; at < row.length; at++) {
          row[at] = result.getString(at + 1);
        }
        rows.add(row);
      }
      return rows;
    }
  }
}
