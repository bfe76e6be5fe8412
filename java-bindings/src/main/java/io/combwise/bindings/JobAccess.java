package io.combwise.bindings;

import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * A job's settings for HDFS and S3. The user and the tokens do not travel with them: they are those
 * of the thread that reads.
 */
public final class JobAccess implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final Pattern STORAGE_KEY = Pattern.compile("(fs|dfs|ipc|hadoop)\\..*");
  private static final String[] S3_SECRETS = {"access.key", "secret.key", "session.token"};

  private final TreeMap<String, String> settings = new TreeMap<>();

  public JobAccess(Configuration conf) {
    for (Map.Entry<String, String> setting : conf) {
      String key = setting.getKey();
      if (STORAGE_KEY.matcher(key).matches() && !isDefault(conf.getPropertySources(key))) {
        settings.put(key, conf.get(key));
      }
    }
    try {
      for (String secret : S3_SECRETS) {
        char[] stored = conf.getPassword("fs.s3a." + secret);
        if (stored != null) {
          settings.put("fs.s3a." + secret, new String(stored));
        }
      }
    } catch (IOException e) {
      // This makes only S3 fail, which is all that needs the store.
      settings.putIfAbsent("fs.s3a.security.credential.provider.path", "unreadable");
    }
  }

  /** Hadoop's defaults are for its own clients, and ours have theirs. */
  private static boolean isDefault(String[] sources) {
    return sources != null && sources.length > 0 && sources[0].endsWith("-default.xml");
  }

  void write(Json json) {
    try (DataOutputBuffer tokens = new DataOutputBuffer()) {
      UserGroupInformation user = UserGroupInformation.getCurrentUser();
      user.getCredentials().writeTokenStorageToStream(tokens);
      byte[] bytes = tokens.getData();
      json.map("settings", settings)
          .put("user", user.getUserName())
          .numbers(
              "tokens",
              IntStream.range(0, tokens.getLength()).mapToLong(at -> bytes[at] & 0xff).toArray());
    } catch (IOException e) {
      throw new CombwiseException("the job's user is unknown: " + e.getMessage(), e);
    }
  }
}
