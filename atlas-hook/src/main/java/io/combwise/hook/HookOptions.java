package io.combwise.hook;

import io.combwise.bindings.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.SecurityUtil;

/** Finds the {@code Options} of hook.rs in a server's configuration. */
final class HookOptions {
  /** Looked up once, when the publisher's thread starts. */
  static final String HOST = host();

  private static final String CATALOG = "combwise.catalog";
  private static final String PROPERTIES = "atlas-application.properties";

  /** The keys of a keytab and of its principal. */
  private static final String[][] METASTORE_LOGINS = {
    {"metastore.kerberos.keytab.file", "metastore.kerberos.principal"},
    {"hive.metastore.kerberos.keytab.file", "hive.metastore.kerberos.principal"}
  };

  private static final String[][] QUERY_SERVER_LOGINS = {
    {
      "hive.server2.authentication.kerberos.keytab",
      "hive.server2.authentication.kerberos.principal"
    }
  };

  private HookOptions() {}

  static Json of(Configuration conf, boolean metastore) throws IOException, URISyntaxException {
    Map<String, String> defaults = new LinkedHashMap<>();
    // A metastore that is embedded in HiveServer2 has only that server's keytab, and the reverse.
    addLogin(defaults, conf, metastore ? METASTORE_LOGINS : QUERY_SERVER_LOGINS);
    addLogin(defaults, conf, metastore ? QUERY_SERVER_LOGINS : METASTORE_LOGINS);
    return new Json()
        .put("catalog", catalog(conf).toAbsolutePath().toString())
        .put("properties", properties())
        .put("host", HOST)
        .map("defaults", defaults);
  }

  private static Path catalog(Configuration conf) {
    String named = conf.getTrimmed(CATALOG, System.getProperty(CATALOG, ""));
    return named.isEmpty()
        ? Paths.get(System.getProperty("user.home"), ".combwise", "catalog.db")
        : Paths.get(named);
  }

  private static String properties() throws IOException, URISyntaxException {
    String directory = System.getProperty("atlas.conf");
    if (directory != null) {
      return Paths.get(directory, PROPERTIES).toAbsolutePath().toString();
    }
    URL resource = HookOptions.class.getClassLoader().getResource(PROPERTIES);
    if (resource == null) {
      return null;
    }
    if (!resource.getProtocol().equals("file")) {
      throw new IOException(
          resource + " is not a plain file. Name its directory with -Datlas.conf");
    }
    return Paths.get(resource.toURI()).toString();
  }

  private static void addLogin(Map<String, String> defaults, Configuration conf, String[][] logins)
      throws IOException {
    for (String[] keys : logins) {
      String keytab = conf.getTrimmed(keys[0], "");
      if (defaults.isEmpty() && !keytab.isEmpty()) {
        defaults.put("combwise.kerberos.keytab", keytab);
        // Replaces _HOST.
        String principal = SecurityUtil.getServerPrincipal(conf.getTrimmed(keys[1]), "0.0.0.0");
        defaults.put("combwise.kerberos.principal", principal);
      }
    }
  }

  private static String host() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException e) {
      return "localhost";
    }
  }
}
