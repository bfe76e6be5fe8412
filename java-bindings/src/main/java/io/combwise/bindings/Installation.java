package io.combwise.bindings;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.zip.ZipFile;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.utils.MetastoreVersionInfo;
import org.apache.hive.common.util.HiveVersionInfo;

/** What {@code combwise doctor} asks about the Hive on the class path. It connects to nothing. */
final class Installation {
  private static final String LISTENER = "io/combwise/hook/MetastoreListener.class";
  private static final String AUX_JARS = "hive.aux.jars.path";
  private static final String STATEMENT_FILTER = "hive.lineage.statement.filter";
  private static final String ENABLED_FLAG = "hive.lineage.hook.info.enabled";
  private static final String[] SETTINGS = {
    MetastoreSettings.URIS,
    MetastoreSettings.LISTENERS,
    MetastoreSettings.TRANSACTIONAL_LISTENERS,
    "hive.metastore.dml.events",
    "hive.exec.post.hooks",
    STATEMENT_FILTER,
    ENABLED_FLAG,
    AUX_JARS,
    "combwise.catalog"
  };

  private final Configuration conf;

  Installation(Configuration site) {
    conf = new Configuration(site);
    conf.addResource("hiveserver2-site.xml");
  }

  void write(Json json) {
    try {
      json.put("hive_version", HiveVersionInfo.getVersion());
      json.put("lineage_switch", lineageSwitch());
    } catch (NoClassDefFoundError standaloneMetastore) {
      json.put("hive_version", MetastoreVersionInfo.getVersion()).putNull("lineage_switch");
    }
    try {
      NativeLibrary.require();
      json.putNull("native_error");
    } catch (CombwiseException e) {
      json.put("native_error", e.getMessage());
    }
    json.put("hook_on_class_path", places().stream().anyMatch(Installation::holdsHook));
    json.object("settings", this::settings);
  }

  /** Those that are not set are left out. */
  private void settings(Json json) {
    for (String key : SETTINGS) {
      String value = MetastoreSettings.get(conf, key);
      json.put(key, value.isEmpty() ? null : value);
    }
  }

  private static String lineageSwitch() {
    if (HiveConf.getConfVars(STATEMENT_FILTER) != null) {
      return "statement_filter";
    }
    return HiveConf.getConfVars(ENABLED_FLAG) != null ? "enabled_flag" : "hook_name";
  }

  /** Where Hive's scripts look for jars. The command line put ours first, which does not count. */
  private List<File> places() {
    List<String> paths = new ArrayList<>();
    String[] classPath = System.getProperty("java.class.path").split(File.pathSeparator);
    paths.addAll(Arrays.asList(classPath).subList(1, classPath.length));
    String aux = conf.get(AUX_JARS, "") + "," + env("HIVE_AUX_JARS_PATH");
    paths.addAll(Arrays.asList(aux.replaceAll("file:(//)?", "").split("[,:]")));
    List<File> places = new ArrayList<>();
    paths.stream().map(String::trim).forEach(path -> places.add(new File(path)));
    if (!env("HIVE_HOME").isEmpty()) {
      places.add(new File(env("HIVE_HOME"), "auxlib"));
    }
    // A directory of the class path gives its classes, but an auxiliary one gives its jars.
    for (File place : new ArrayList<>(places.subList(classPath.length - 1, places.size()))) {
      File[] jars = place.listFiles((directory, name) -> name.endsWith(".jar"));
      places.addAll(Arrays.asList(jars == null ? new File[0] : jars));
    }
    return places;
  }

  private static boolean holdsHook(File jar) {
    try (ZipFile zip = new ZipFile(jar)) {
      return zip.getEntry(LISTENER) != null;
    } catch (IOException notAJar) {
      return false;
    }
  }

  private static String env(String name) {
    return Objects.toString(System.getenv(name), "");
  }
}
