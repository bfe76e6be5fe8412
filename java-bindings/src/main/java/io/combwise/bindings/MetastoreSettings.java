package io.combwise.bindings;

import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;

/** Settings of the metastore. Most have two names: an old one, and one without "hive.". */
final class MetastoreSettings {
  static final String URIS = "hive.metastore.uris";
  static final String LISTENERS = "hive.metastore.event.listeners";
  static final String TRANSACTIONAL_LISTENERS = "hive.metastore.transactional.event.listeners";
  static final String FILTER = "hive.metastore.filter.hook";
  static final String NO_FILTER = "org.apache.hadoop.hive.metastore.DefaultMetaStoreFilterHookImpl";

  private MetastoreSettings() {}

  /** Empty if neither name is set. */
  static String get(Configuration conf, String key) {
    String[] names = names(key);
    return conf.getTrimmed(names[0], conf.getTrimmed(names[1], ""));
  }

  static void set(Configuration conf, String key, String value) {
    for (String name : names(key)) {
      conf.set(name, value);
    }
  }

  /**
   * For a client that is a second handler on this metastore's database. It needs no address and no
   * login, and runs none of the server's plug-ins, so it sees objects as listeners do.
   */
  static Configuration inProcess(Configuration server) {
    Configuration conf = unfiltered(server);
    for (String key :
        Arrays.asList(
            URIS,
            LISTENERS,
            TRANSACTIONAL_LISTENERS,
            "hive.metastore.pre.event.listeners",
            "hive.metastore.end.function.listeners",
            "hive.metastore.init.hooks",
            "metastore.metadata.transformer.class")) {
      set(conf, key, "");
    }
    set(conf, "hive.metastore.event.db.notification.api.auth", "false");
    set(conf, "hive.metastore.limit.partition.request", "-1");
    // A client copies this into a static field, which the sessions of HiveServer2 use too.
    conf.unset("hive.metastore.client.capabilities");
    if (get(conf, "hive.metastore.rawstore.impl").endsWith(".CachedStore")) {
      // A cache lags behind other metastores.
      String cached = get(conf, "hive.metastore.cached.rawstore.impl");
      String store = cached.isEmpty() ? "org.apache.hadoop.hive.metastore.ObjectStore" : cached;
      set(conf, "hive.metastore.rawstore.impl", store);
      set(conf, "hive.metastore.cache.can.use.event", "false");
    }
    return conf;
  }

  /** For a client in a JVM of its own: Hive keeps a client's capabilities in a static field. */
  static Configuration remote(Configuration site) {
    Configuration conf = unfiltered(site);
    // Otherwise Hive 4 rewrites the locations of databases and can hide buckets.
    set(conf, "hive.metastore.client.capabilities", "MANAGERAWMETADATA");
    return conf;
  }

  /** HiveServer2's filter needs a session, and what it hid would look dropped. */
  private static Configuration unfiltered(Configuration original) {
    Configuration conf = new Configuration(original);
    set(conf, FILTER, NO_FILTER);
    return conf;
  }

  /** The name that wins comes first. */
  private static String[] names(String key) {
    for (MetastoreConf.ConfVars setting : MetastoreConf.ConfVars.values()) {
      if (key.equals(setting.getVarname()) || key.equals(setting.getHiveName())) {
        return new String[] {setting.getVarname(), setting.getHiveName()};
      }
    }
    return new String[] {key, key};
  }
}
