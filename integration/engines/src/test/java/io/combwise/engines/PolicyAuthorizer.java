package io.combwise.engines;

import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.security.HiveAuthenticationProvider;
import org.apache.hadoop.hive.ql.security.authorization.plugin.HiveAccessControlException;
import org.apache.hadoop.hive.ql.security.authorization.plugin.HiveAuthorizer;
import org.apache.hadoop.hive.ql.security.authorization.plugin.HiveAuthorizerFactory;
import org.apache.hadoop.hive.ql.security.authorization.plugin.HiveAuthzSessionContext;
import org.apache.hadoop.hive.ql.security.authorization.plugin.HiveMetastoreClientFactory;
import org.apache.hadoop.hive.ql.security.authorization.plugin.HiveOperationType;
import org.apache.hadoop.hive.ql.security.authorization.plugin.HivePrivilegeObject;

/**
 * An authoriser whose policies are names: it denies a column {@code denied}, masks a column {@code
 * masked}, and filters the rows of a table {@code filtered}. A proxy fits every version's
 * interface.
 */
public final class PolicyAuthorizer implements HiveAuthorizerFactory {
  @Override
  @SuppressWarnings("unchecked")
  public HiveAuthorizer createHiveAuthorizer(
      HiveMetastoreClientFactory clients,
      HiveConf conf,
      HiveAuthenticationProvider user,
      HiveAuthzSessionContext session) {
    return (HiveAuthorizer)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {HiveAuthorizer.class},
            (proxy, method, arguments) -> {
              switch (method.getName()) {
                case "checkPrivileges":
                  return check(arguments[0], (List<HivePrivilegeObject>) arguments[1]);
                case "applyRowFilterAndColumnMasking":
                  return transform((List<HivePrivilegeObject>) arguments[1]);
                case "filterListCmdObjects":
                  return arguments[0];
                case "needTransform":
                  return true;
                default:
                  return null;
              }
            });
  }

  private static Object check(Object operation, List<HivePrivilegeObject> inputs)
      throws HiveAccessControlException {
    if (operation == HiveOperationType.QUERY
        && inputs.stream()
            .anyMatch(it -> it.getColumns() != null && it.getColumns().contains("denied"))) {
      throw new HiveAccessControlException("Permission denied: SELECT on the column denied");
    }
    return null;
  }

  private static List<HivePrivilegeObject> transform(List<HivePrivilegeObject> tables) {
    List<HivePrivilegeObject> changed = new ArrayList<>();
    for (HivePrivilegeObject table : tables) {
      boolean isFiltered = table.getObjectName().equals("filtered");
      table.setRowFilterExpression(isFiltered ? "n > 1" : null);
      table.setCellValueTransformers(
          table.getColumns().stream()
              .map(column -> column.equals("masked") ? "0" : column)
              .collect(Collectors.toList()));
      if (isFiltered || table.getColumns().contains("masked")) {
        changed.add(table);
      }
    }
    return changed;
  }
}
