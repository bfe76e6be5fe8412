package io.combwise.engines;

import org.apache.hadoop.hive.conf.HiveConf;

/**
 * Runs Atlas's own importer on the whole metastore, as import-hive.sh does. Its main method reads
 * the login only from a console, and its jars are named at run time.
 */
public final class StockImport {
  private StockImport() {}

  public static void main(String[] arguments) throws ReflectiveOperationException {
    String[] address = {System.getenv("ATLAS_URL")};
    String[] login = {System.getenv("ATLAS_USER"), System.getenv("ATLAS_PASSWORD")};
    Class<?> clientType = Class.forName("org.apache.atlas.AtlasClientV2");
    Object client =
        clientType.getConstructor(String[].class, String[].class).newInstance(address, login);
    Object settings =
        Class.forName("org.apache.atlas.ApplicationProperties").getMethod("get").invoke(null);
    Class<?> settingsType = Class.forName("org.apache.commons.configuration.Configuration");
    Class<?> bridgeType = Class.forName("org.apache.atlas.hive.bridge.HiveMetaStoreBridge");
    Object bridge =
        bridgeType
            .getConstructor(settingsType, HiveConf.class, clientType)
            .newInstance(settings, new HiveConf(), client);
    bridgeType
        .getMethod("importHiveMetadata", String.class, String.class, boolean.class)
        .invoke(bridge, null, null, true);
    System.exit(0);
  }
}
