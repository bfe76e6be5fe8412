package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.PrincipalType;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.metadata.Partition;
import org.apache.hadoop.hive.ql.metadata.Table;
import org.apache.hadoop.hive.ql.plan.HiveOperation;
import org.apache.hadoop.hive.ql.security.authorization.plugin.HiveAuthorizer;
import org.apache.hadoop.hive.ql.security.authorization.plugin.HiveAuthzContext;
import org.apache.hadoop.hive.ql.security.authorization.plugin.HiveOperationType;
import org.apache.hadoop.hive.ql.security.authorization.plugin.HivePrivilegeObject;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hadoop.security.UserGroupInformation;

/** Makes sure that reading a table's files shows a user no more than a SELECT would. */
final class ScanRights {
  private static final String INSTEAD = "; use cw_profile_table";

  private ScanRights() {}

  /** The user who asked, provided that files are read as that user. */
  static String reader() {
    SessionState session = SessionState.get();
    checkReadsAs(session.getUserName());
    checkReadsAs(session.getAuthenticator().getUserName());
    return current().getShortUserName();
  }

  /** A session that is no server's has no user of its own. */
  static void checkReadsAs(String asker) {
    String reader = current().getShortUserName();
    if (asker != null && !asker.equals(reader) && !asker.equals(current().getUserName())) {
      throw new CombwiseException(
          String.format(
              "files would be read as %s, and not as %s who asked, as happens without"
                  + " hive.server2.enable.doAs%s",
              reader, asker, INSTEAD));
    }
  }

  /** Only HDFS lets a server act as a user. Anything else it would read with its own rights. */
  static void checkLocations(Table table, List<Partition> partitions) {
    UserGroupInformation server = current().getRealUser();
    if (server == null || server.getUserName().equals(current().getUserName())) {
      return;
    }
    List<Path> locations = new ArrayList<>(Collections.singleton(table.getDataLocation()));
    partitions.forEach(partition -> locations.add(partition.getDataLocation()));
    for (Path location : locations) {
      if (location != null
          && !String.valueOf(location.toUri().getScheme()).matches("hdfs|viewfs")) {
        throw new CombwiseException(
            location + " would be read with the server's rights, as it is not on HDFS" + INSTEAD);
      }
    }
  }

  /** Every column counts, since the condition may name any. */
  static void checkPolicies(HiveConf conf, Table table) throws HiveException {
    if (table.isMaterializedView()) {
      throw new CombwiseException(
          table.getFullyQualifiedName()
              + " is a materialised view, to which its sources' policies apply"
              + INSTEAD);
    }
    SessionState session = SessionState.get();
    List<String> columns =
        table.getAllCols().stream().map(FieldSchema::getName).collect(Collectors.toList());
    boolean isOn = conf.getBoolean("hive.security.authorization.enabled", false);
    HiveAuthorizer authorizer = session.getAuthorizerV2();
    if (authorizer == null) {
      if (isOn) {
        session
            .getAuthorizer()
            .authorize(
                table, null, columns, HiveOperation.QUERY.getInputRequiredPrivileges(), null);
      }
      return;
    }
    HiveAuthzContext.Builder builder = new HiveAuthzContext.Builder();
    builder.setCommandString(conf.getQueryString());
    builder.setUserIpAddress(session.getUserIpAddress());
    builder.setForwardedAddresses(session.getForwardedAddresses());
    HiveAuthzContext context = builder.build();
    if (isOn) {
      authorizer.checkPrivileges(
          HiveOperationType.QUERY, object(table, columns), new ArrayList<>(), context);
    }
    // Hive applies masks even where it checks no privileges.
    if (authorizer.needTransform()) {
      List<HivePrivilegeObject> changed =
          authorizer.applyRowFilterAndColumnMasking(context, object(table, columns));
      if (changed != null && changed.stream().anyMatch(it -> hides(it, columns))) {
        throw new CombwiseException(
            "a mask or a row filter applies to " + table.getFullyQualifiedName() + INSTEAD);
      }
    }
  }

  private static boolean hides(HivePrivilegeObject table, List<String> columns) {
    String filter = table.getRowFilterExpression();
    List<String> cells = table.getCellValueTransformers();
    return filter != null && !filter.isEmpty() || cells != null && !cells.equals(columns);
  }

  /** Hive 4 also tells the authoriser who owns the table. */
  private static List<HivePrivilegeObject> object(Table table, List<String> columns)
      throws HiveException {
    String database = table.getDbName();
    List<String> copy = new ArrayList<>(columns);
    HivePrivilegeObject object;
    try {
      object =
          HivePrivilegeObject.class
              .getConstructor(
                  String.class, String.class, List.class, String.class, PrincipalType.class)
              .newInstance(
                  database, table.getTableName(), copy, table.getOwner(), table.getOwnerType());
    } catch (NoSuchMethodException olderHive) {
      object = new HivePrivilegeObject(database, table.getTableName(), copy);
    } catch (ReflectiveOperationException e) {
      throw new HiveException(e);
    }
    return new ArrayList<>(Collections.singleton(object));
  }

  private static UserGroupInformation current() {
    try {
      return UserGroupInformation.getCurrentUser();
    } catch (IOException e) {
      throw new CombwiseException("the current user is unknown: " + e.getMessage(), e);
    }
  }
}
