package io.combwise.bindings;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;

/** Replaces a NameNode's address by its nameservice, so that a path has one name in Atlas. */
final class NameServices {
  private static final String SCHEME = "hdfs://";
  private static final String DEFAULT_PORT = ":8020";

  private final Map<String, String> byAddress = new HashMap<>();

  NameServices(UnaryOperator<String> setting) {
    List<String> internal = list(setting.apply("dfs.internal.nameservices"));
    for (String service : internal.isEmpty() ? list(setting.apply("dfs.nameservices")) : internal) {
      String key = "dfs.namenode.rpc-address." + service;
      List<String> nodes = list(setting.apply("dfs.ha.namenodes." + service));
      nodes.forEach(node -> byAddress.put(setting.apply(key + "." + node), service));
      if (nodes.isEmpty()) {
        byAddress.put(setting.apply(key), service);
      }
    }
  }

  /** Reads the files that Atlas's own hook reads. */
  static NameServices ofClassPath() {
    Configuration conf = new Configuration();
    conf.addResource("hdfs-site.xml");
    return new NameServices(conf::getTrimmed);
  }

  String resolve(String location) {
    if (location == null || !location.startsWith(SCHEME)) {
      return location;
    }
    int slash = location.indexOf('/', SCHEME.length());
    int end = slash < 0 ? location.length() : slash;
    String address = location.substring(SCHEME.length(), end);
    String service = byAddress.get(address.contains(":") ? address : address + DEFAULT_PORT);
    return service == null ? location : SCHEME + service + location.substring(end);
  }

  private static List<String> list(String text) {
    return text == null || text.isEmpty()
        ? Collections.emptyList()
        : Arrays.asList(text.split("\\s*,\\s*"));
  }
}
