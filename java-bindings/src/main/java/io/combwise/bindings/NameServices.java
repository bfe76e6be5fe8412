package io.combwise.bindings;

import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/** Replaces a NameNode's address by its nameservice, so that a path has one name in Atlas. */
final class NameServices {
  private static final String SCHEME = "hdfs://";
  private static final String DEFAULT_PORT = ":8020";

  private final Map<String, String> byAddress = new HashMap<>();

  NameServices(Configuration conf) {
    String[] services = conf.getTrimmedStrings("dfs.internal.nameservices");
    for (String service :
        services.length > 0 ? services : conf.getTrimmedStrings("dfs.nameservices")) {
      String key = "dfs.namenode.rpc-address." + service;
      String[] nodes = conf.getTrimmedStrings("dfs.ha.namenodes." + service);
      for (String node : nodes) {
        byAddress.put(conf.getTrimmed(key + "." + node), service);
      }
      if (nodes.length == 0) {
        byAddress.put(conf.getTrimmed(key), service);
      }
    }
  }

  /** Reads the files that Atlas's own hook reads. */
  static NameServices ofClassPath() {
    Configuration conf = new Configuration();
    conf.addResource("hdfs-site.xml");
    return new NameServices(conf);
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
}
